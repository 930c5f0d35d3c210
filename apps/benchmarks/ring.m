% Times a 3-D ring-array focus beside the same sum in vectorised Octave. From the project's root:
%   octave-cli apps/benchmarks/ring.m [SHRINK]
% SHRINK, a power of 2 up to 16, divides the numbers of senders and of voxels along each axis.
warning('off', 'Octave:shadowed-function');
addpath('build/matlab');

function [tables, rate] = upsample(traces, scan)
    % Filters the traces, and gives them 16 samples per 1 / bandwidth: a cell for each sender, its traces end to end.
    count = rows(traces);
    factor = ceil(16 * diff(scan.band) / scan.sample_rate);
    rate = factor * scan.sample_rate;
    f = [0:count - 1, -count:-1]' / (2 * count) * scan.sample_rate;
    inside = min(scan.carrier + f - scan.band(1), scan.band(2) - scan.carrier - f);
    gain = sin(pi / 2 * min(max(inside / (diff(scan.band) / 8), 0), 1)).^2;
    gain = single(gain ./ sinc(f / rate).^2 / (2 * count)); % Linear interpolation multiplies by this sinc.
    % A forward FFT of mirrored bins spares ifft's division, and blocks stay in the cache.
    block = 8;
    padded = complex(zeros(2 * count * factor, block, 'single'));
    bins = 1 + mod(-[0:count - 1, -count:-1], rows(padded));
    tables = cell(1, size(traces, 3));
    for sender = 1:numel(tables)
        parts = cell(1, columns(traces) / block);
        for i = 1:numel(parts)
            padded(bins, :) = gain .* fft(traces(:, (i - 1) * block + (1:block), sender), 2 * count);
            parts{i} = fft(padded)(1:count * factor, :);
        end
        tables{sender} = [parts{:}](:);
    end
end

function y = backproject(tables, rate, scan, points)
    % For points that every trace reaches. A path's delay and phase are each made of those of its two elements, which
    % are found once a voxel, in double. A block's arrays stay in the cache.
    block = 128;
    count = columns(scan.elements);
    starts = 1 + (0:count - 1)' * numel(tables{1}) / count;
    y = complex(zeros(columns(points), 1, 'single'));
    for first = 1:block:columns(points)
        voxels = first:min(first + block - 1, columns(points));
        times = sqrt(sumsq(permute(scan.elements, [2 3 1]) - permute(points(:, voxels), [3 2 1]), 3)) / scan.speed;
        delays = single(rate * times);
        phases = single(exp(2i * pi * scan.carrier * times));
        conjugates = conj(phases);
        total = 0;
        for i = 1:numel(tables)
            table = tables{i};
            next = table(2:end); % Shares the table's memory, and spares a second array of indices.
            position = delays + delays(scan.senders(i), :);
            whole = floor(position);
            position -= whole;
            whole += starts;
            before = table(whole);
            samples = next(whole);
            samples -= before;
            samples = samples .* position;
            samples += before;
            total += dot(conjugates, samples) .* phases(scan.senders(i), :);
        end
        y(voxels) = total;
    end
end

shrink = str2double([argv(); {'1'}]{1});
assert(any(shrink == 2.^(0:4)), 'SHRINK must be 1, 2, 4, 8 or 16');
angles = 2 * pi * (0:255) / 256;
scan = struct('elements', 0.1 * [cos(angles); sin(angles); 0 * angles], 'senders', 1:4 * shrink:256, ...
    'speed', 1500, 'sample_rate', 5e6, 'carrier', 2.5e6, 'band', [1e6 4e6]);
shape = [1024, 256, numel(scan.senders)];
traces = complex(randn(shape, 'single'), randn(shape, 'single'));
across = 0.25e-3 * (-64 / shrink:64 / shrink - 1);
heights = 0.25e-3 * (1:64 / shrink);

whole = inside = zeros(1, 6);
for i = 1:numel(whole)
    volume = [];
    start = tic();
    [volume, report] = refocal.focus(traces, 'backproject', 'SampleRate', scan.sample_rate, 'Carrier', scan.carrier, ...
        'Band', scan.band, 'Speed', scan.speed, 'Rx', scan.elements, ...
        'Tx', reshape(scan.elements(:, scan.senders), 3, 1, []), 'X', across, 'Y', across, 'Z', heights, 'Quiet', true);
    whole(i) = toc(start);
    inside(i) = report.gateway_seconds;
end
ours = median(whole(2:end));
printf('A ring''s I/Q traces %s into a volume %s, on %s\n', mat2str(shape), mat2str(report.shape), report.device_name);
printf('  %9.3f s  the whole call, with its report (the first call: %.3f s)\n', ours, whole(1));
printf('  %9.3f s  inside the gateway\n', median(inside(2:end)));

% The first plane of y: neighbouring voxels, as the whole sum would take them.
[z, x, y] = ndgrid(heights, across, across(1));
start = tic();
[tables, rate] = upsample(traces, scan);
upsampling = toc(start);
start = tic();
expected = backproject(tables, rate, scan, [x(:), y(:), z(:)]');
part = toc(start);
summing = part * numel(volume) / numel(expected);

miss = norm(volume(:, :, 1)(:) - expected) / norm(expected);
assert(miss < 1e-2, 'the results differ by %g', miss);
printf('  %9.3f s  vectorised Octave: %.0f times the whole call; they differ by %.1e\n', upsampling + summing, ...
    (upsampling + summing) / ours, miss);
printf('  %9.3f s    its upsampling, timed on all the traces\n', upsampling);
printf('  %9.3f s    its sum, timed on %d of the %d voxels (%.3f s, %.1f ns a voxel and trace) and scaled up\n', ...
    summing, numel(expected), numel(volume), part, 1e9 * part / numel(expected) / prod(shape(2:3)));
