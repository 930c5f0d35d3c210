% The inputs are 256 MiB each. The result is a quarter of that, and Octave copies it once.
device = argv(){1};
x = ones(512, 512, 256, 'single');
b = 2 * x;
job = @(b) refocal.Pipeline('Device', device, 'Chunk', '1MiB').map('x .* (b + 1).^2', 'b', b).cast('uint8');
% CUDA and its compiler take memory of their own. This call is just large enough to load both.
part = x(:, :, 1:64);
job(part).run(part);
p = job(b);
before = resident_mib();
y = p.run(x);
[~, peak] = resident_mib();
assert(all(y(:) == 9));
assert(peak - before < 2 * 64 + 64, 'the call took %.0f MiB', peak - before);
disp('The child is done');
