% Times the MATLAB front beside Octave's own functions. From the project's root: octave-cli apps/benchmarks/front.m
warning('off', 'Octave:shadowed-function');
addpath('build/matlab', 'build/bin');

function y = conv2_loop(x, varargin)
    y = zeros(size(x), class(x));
    for frame = 1:size(x, 3)
        y(:, :, frame) = conv2(varargin{1:end - 1}, x(:, :, frame), varargin{end}{:});
    end
end

function [milliseconds, y] = time_calls(count, call)
    times = zeros(1, count);
    for i = 1:count
        y = [];
        start = tic();
        y = call();
        times(i) = toc(start);
    end
    milliseconds = 1e3 * median(times);
end

function compare(name, count, x, ours, peers)
    inside = whole = zeros(1, count + 1);
    for i = 1:count + 1
        y = [];
        start = tic();
        [y, report] = ours();
        whole(i) = 1e3 * toc(start);
        inside(i) = 1e3 * report.gateway_seconds;
    end
    printf('%s, on %s\n', name, report.device_name);
    printf('  %9.3f ms  inside the gateway (the first call: %.1f ms)\n', median(inside(2:end)), inside(1));
    printf('  %9.3f ms  the whole call, with its report\n', median(whole(2:end)));
    printf('  %9.3f ms  a MEX that only returns an array of that size\n', time_calls(count, @() blank(x)));
    for peer = peers'
        [milliseconds, expected] = time_calls(ceil(count / 3), peer{2});
        miss = sqrt(sum(sumsq(y - expected)(:), 'double') / sum(sumsq(expected)(:), 'double'));
        assert(miss < 1e-5, 'the results differ by %g', miss);
        printf('  %9.3f ms  %s: %.1f times the gateway; they differ by %.1e\n', milliseconds, peer{1}, ...
            milliseconds / median(inside(2:end)), miss);
    end
end

line = exp(-single(-3:3)'.^2 / (2 * 1.5^2));
line /= sum(line);
k = line * line';
for job = {{[1024 1024 256], 3}, {[512 512], 500}}
    x = rand(job{1}{1}, 'single');
    compare(['A 7 x 7 Gaussian over ' mat2str(size(x))], job{1}{2}, x, @() refocal.convolve(x, k, 'same', 'Quiet', true), ...
        {'conv2 of each frame', @() conv2_loop(x, {k, 'same'}); ...
         'conv2 of each frame, by rows and columns', @() conv2_loop(x, line, line, {'same'})});
end

x = rand(512, 512, 512, 'single');
b = rand(512, 512, 512, 'single');
compare('x .* (b + 1).^2 over [512 512 512]', 3, x, @() refocal.map('x .* (b + 1).^2', x, 'b', b), ...
    {'Octave', @() x .* (b + 1).^2});
