% Runs the gateway that was built against the double of MATLAB's GPU interface.
folder = fullfile(package_folder(), '..', 'gpu-double');
addpath(folder, fullfile(folder, 'gateway'));
[~, build] = refocal.internal.call('build');
assert(strfind(build, 'with gpuArray'));
apart = @(z) permute(cat(4, real(z), imag(z)), [4 1 2 3]);

x = randn(40, 30, 6, 'single');
k = randn(5, 3);
on_gpu = gpu_double(x, false);
for chunk = {'auto', '2KiB'}
    [y, report] = refocal.convolve(on_gpu, k, 'Chunk', chunk{1});
    assert([report.busy_seconds.read, report.busy_seconds.write], [0 0]);
    assert_close(gpu_double(y), convn(double(x), k), 'single');
end

% One gpuArray among the arguments is enough for the result to be one.
assert_close(gpu_double(refocal.convolve(x, gpu_double(k, false), 'same')), convn(double(x), k, 'same'), 'single');
assert_close(gpu_double(refocal.map('x + 2 * b', x, 'b', on_gpu)), 3 * x, 'single');

z = complex(randn(16, 12, 3), randn(16, 12, 3));
p = refocal.Pipeline().focus('angular-spectrum', 'Wavelength', 5e-7, 'Spacing', 4e-6, 'Distance', 0.01);
assert_close(gpu_double(p.run(gpu_double(apart(z), true))), apart(p.run(z, 'Device', 'cpu')), 'double');

% Octave cannot measure or join the double's arrays, so this goes round Stream's methods.
along_frames = randn(1, 1, 3);
s = refocal.Pipeline().convolve(along_frames).open(gpu_double(x(:, :, 1), false));
for frames = {1, 2:6}
    refocal.internal.call('streamPush', s.number, gpu_double(x(:, :, frames{1}), false), 0, 40 * 30);
end
refocal.internal.call('streamClose', s.number);
[y, state] = deal([], '');
while ~strcmp(state, 'finished')
    [blocks, state] = refocal.internal.call('streamPull', s.number, 1);
    y = cat(3, y, gpu_double(blocks{1}));
end
assert_close(y, convn(double(x), along_frames, 'same'), 'single');
clear s

for attempt = 1:10
    assert_refused('refocal:input', 'broadcast', @() refocal.map('x + b', on_gpu, 'b', gpu_double(rand(300, 2), false)));
end
assert_refused('refocal:input', 'cannot be processed on cpu', @() p.run(on_gpu, 'Device', 'cpu'));
refocal.reset();
assert(gpu_double(on_gpu), x);
disp('The child is done');
