% A tenth of the calls fail. Between them the gateway is unloaded, and Octave runs transforms of its own.
device = argv(){1};
warning('off', 'Octave:shadowed-function');
gpu_mib = @() 0;
if strcmp(device, 'cuda')
    addpath(fullfile(package_folder(), '..', 'gpu-double'));
    gpu_mib = @() gpu_double() / 2^20;
end
p = refocal.Pipeline('Device', device).convolve(rand(9, 7), 'Method', 'fft');
p = p.focus('angular-spectrum', 'Wavelength', 5e-7, 'Spacing', 4e-6, 'Distance', 0);
used = [];
for call = 1:1000
    x = rand(128, 96 + mod(call, 5), 2, 'single');
    if mod(call, 10) == 0
        assert_refused('refocal:input', 'broadcast', @() p.map('x + b', 'b', rand(300, 3)).run(x));
    elseif mod(call, 2) == 0
        assert_close(refocal.map('x .* b', x, 'b', x, 'Device', device), x.^2, 'single');
    else
        assert(size(p.run(x)), size(x));
        assert_close(ifft2(fft2(x)), x, 'single');
    end
    if mod(call, 100) == 0
        used(end + 1, :) = [resident_mib(), gpu_mib()];
    elseif mod(call, 50) == 25
        clear mex
        clear functions % This is what unloads a MEX file in Octave.
    end
end
printf('Over calls 200 to 1000 on %s: %.0f to %.0f MiB resident, %.0f to %.0f MiB on the GPU\n', device, used([2 end], :));
assert(all(used(end, :) - used(2, :) < [16, 4]), 'memory grew: %s', mat2str(round(used)));
disp('The child is done');
