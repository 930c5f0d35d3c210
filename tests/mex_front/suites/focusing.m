function tests = focusing()
tests = localfunctions();
end

function test_backproject_is_the_direct_sum(device)
x = randn(64, 5, 4);
[rx, tx, weights, delays] = deal(2e-3 * rand(3, 5), 2e-3 * rand(3, 1, 4), randn(5, 1) + 1i, 1e-6 * rand(1, 4));
[gx, gy, gz] = deal((0:3) * 1e-3, (0:1)' * 1e-3, (3:0.5:5) * 1e-3);
[z, u, v] = ndgrid(gz, gx, gy);
points = [u(:), v(:), z(:)]';
expected = direct_sum(x .* weights.', flight(points, rx) + reshape(flight(points, tx) + delays, [], 1, 4));
focus = @(varargin) refocal.focus(x, 'backproject', sampling(device){:}, 'Rx', rx, 'Tx', tx, 'Weights', weights, ...
    'TxDelay', delays, varargin{:});

[y, report] = focus('X', gx, 'Y', gy, 'Z', struct('from', 3e-3, 'to', 5e-3, 'count', 5));
assert_close(y, reshape(expected, 5, 4, 2), 'double', 'grid', 1e-2);
assert({report.axes.name; report.axes.unit}, {'z', 'x', 'y'; 'm', 'm', 'm'});
assert({report.x, report.y, report.z, report.axes(1).coordinates}, {gx, gy', gz, gz}, 1e-15);
assert({report.summed_axes, report.batch_axes}, {[2 3], zeros(1, 0)});
assert_close(focus('Points', points', 'Rx', rx', 'Tx', permute(tx, [2 3 1])), expected, 'double', 'rows', 1e-2);
assert_close(focus('Points', reshape(points, 3, 5, 8)), reshape(expected, 5, 8), 'double', 'sheet', 1e-2);
end

function test_backproject_takes_one_trace_frame_or_point(device)
x = randn(64, 1, 2);
[rx, z] = deal([1; 0; 0] * 1e-3, (3:0.5:5) * 1e-3);
delays = z' / 1500 + flight([0; 0; 1] * z, rx);
expected = [direct_sum(x(:, 1), delays), direct_sum(x(:, 2), delays)];
focus = @(x, varargin) refocal.focus(x, 'backproject', sampling(device){:}, 'TxDirection', [0; 0; 1], varargin{:});
for position = {rx, rx'}
    [y, report] = focus(x(:, 1), 'Rx', position{1}, 'Z', z);
    assert_close(y, expected(:, 1), 'double', 'one trace', 1e-2);
    assert({report.shape, report.axes.name}, {[5 1], 'z', ''});
    [y, report] = focus(x(:, :), 'Rx', position{1}, 'Z', z);
    assert_close(y, expected, 'double', 'two frames', 1e-2);
    assert({report.summed_axes, report.batch_axes}, {zeros(1, 0), 2});
end
assert_close(focus(x(:, 1), 'Rx', rx, 'Points', [0 0 z(2)]), y(2), 'double', 'one point', 1e-2);
end

function test_geometry_of_any_size_and_orientation_survives_saving(device)
% Arrays of more than 256 elements are not copied, and are saved beside the pipeline.
[folder, remover] = temporary_folder();
f = linspace(1e6, 2e6, 16);
for count = [4 260]
    x = complex(randn(16, count, 2), randn(16, count, 2));
    [rx, ranges, z] = deal(2e-3 * rand(3, count), 1e-3 * rand(1, count), linspace(3e-3, 5e-3, count));
    delays = 2 * flight([0; 0; 1] * z(1:3:end), rx) - 2 * ranges / 1500;
    expected = exp(2i * pi * delays .* reshape(f, 1, 1, []))(:, :) * reshape(permute(x, [2 1 3]), [], 2) / 16;
    for turn = {@(a) a, @transpose}
        p = refocal.Pipeline('Device', device).focus('backproject', 'Frequency', turn{1}(f([1 end])), 'Speed', 1500, ...
            'Rx', turn{1}(rx), 'ReferenceRange', turn{1}(ranges), 'Z', turn{1}(z)).select('(1:3:end)');
        [y, report] = p.run(x);
        assert_close(y, expected, 'double', 'frequencies', 1e-2);
        assert({report.z, report.summed_axes, report.batch_axes}, {z(1:3:end), 2, 3}, 1e-15);
        p.save([folder '/p.toml']);
        assert_close(refocal.Pipeline.load([folder '/p.toml']).run(x), y, 'double');
    end
end
save('-hdf5', [folder '/in.h5'], 'x');
run_command('run', [folder '/p.toml'], [folder '/in.h5:/x/value'], [folder '/out.h5']);
assert_close(refocal.read([folder '/out.h5']), y, 'double');
end

function test_stolt_is_the_direct_integral(device)
x = randn(64, 6, 5);
[speeds, z] = deal([1500 2000], (3:0.25:6) * 1e-3);
f = 4e6 * (0:512)' / 1024;
spectra = 2 / 1024 * band_gain(f, [0.4e6 1.6e6]) .* exp(2i * pi * f * 2e-6) .* fftn(x, [1024 12 10])(1:513, :, :);
lateral = (bin_frequencies(12)' / 2e-3).^2 + (reshape(bin_frequencies(10), 1, 1, []) / 3e-3).^2;
kz = @(layer) 2 * pi * sqrt(max((2 * f / speeds(layer)).^2 - lateral, 0));
[upper, lower] = deal(kz(1), kz(2));
expected = zeros(numel(z), 6, 5);
for i = 1:numel(z)
    expected(i, :, :) = ifftn(sum(spectra .* exp(1i * (upper * 2e-3 + lower * (z(i) - 2e-3)))))(1, 1:6, 1:5);
end
[y, report] = refocal.focus(x, 'stolt', sampling(device){:}, 'Spacing', [2e-3 3e-3], 'Speed', speeds, ...
    'Thickness', 2e-3, 'Z', z, 'Pad', 2);
assert_close(y, expected, 'double', 'layers', 1e-2);
assert({report.z, report.x, report.y}, {z, (0:5) * 2e-3, (0:4) * 3e-3}, 1e-15);
end

function test_stolt_takes_one_line_or_trace(device)
warning('off', 'refocal:pipeline', 'local');
x = randn(64, 6, 2, 'single');
focus = @(x, varargin) refocal.focus(x, 'stolt', sampling(device){:}, varargin{:});
[y, report] = focus(x, 'Spacing', 1e-3);
assert({report.axes.name}, {'z', 'x', ''});
assert_close(focus(x(:, :, 2), 'Spacing', 1e-3), y(:, :, 2), 'single');
assert_close(focus(x(:, 1), 'Spacing', [1 1], 'Pad', 1), focus(x(:, 1), 'Spacing', 1, 'Pad', 1), 'single');
end

function [x, optics] = blurred_spots(distances, device)
% A spot in the first and one in the second half of dimension 1, each from its distance.
optics = {'angular-spectrum', 'Wavelength', 633e-9, 'Spacing', 5e-6, 'Device', device};
[i, j] = ndgrid(1:64, 1:24);
spot = @(centre, distance) refocal.focus(exp(-((i - centre).^2 + (j - 12).^2) / 3), optics{:}, 'Distance', -distance);
x = spot(16, distances(1)) + spot(48, distances(2));
end

function test_autofocus_scores_its_roi(device)
[x, optics] = blurred_spots([2e-4 5e-4], device);
focus = @(roi) refocal.focus(x, optics{:}, 'Distance', 'auto', 'Search', [1e-4 6e-4], 'ROI', roi);
[~, first] = focus([1 32; 1 24]);
[y, second] = focus([33 64; 3 22]);
assert([first.distance, second.distance], [2e-4 5e-4], 1e-5);
assert_close(y, refocal.focus(x, optics{:}, 'Distance', second.distance), 'double', 'refocused', 1e-6);
assert_refused('refocal:input', 'from 1 to 25, on an axis that has the indices 1 to 24', @() focus([1 32; 1 25]));
assert_refused('refocal:input', 'a row [first last]', @() focus([1 32 1 24]));
assert_refused('refocal:input', 'a row [first last]', @() focus([1 32]));
end

function test_distances_are_sized_like_the_batch(device)
[folder, remover] = temporary_folder();
[sharp, optics] = blurred_spots([0 0], device);
distances = linspace(2e-4, 5e-4, 6);
[stack, report] = refocal.focus(sharp, optics{:}, 'Distance', -distances');
assert({report.axes.name}, {'x', 'y', 'distance'});
assert({report.distance, report.x, report.y}, {-distances, (0:63) * 5e-6, (0:23) * 5e-6}, 1e-15);

p = refocal.Pipeline().focus(optics{:}, 'Distance', 'auto', 'Search', [1e-4 6e-4]);
for batch = {[6 1], [1 6], [2 1 3], [3 2]}
    x = reshape(stack, [64, 24, batch{1}]);
    [~, report] = p.run(x);
    assert(report.distance, reshape(distances, batch{1}), 1e-5);
    [~, best] = max(report.scores(:, :));
    assert(reshape(report.score_distances(best), 1, []), distances, 4e-5);
end
save('-hdf5', [folder '/in.h5'], 'x');
from_file = p.runFile([folder '/in.h5:/x/value'], [folder '/out.h5']);
assert({from_file.distance, from_file.x, from_file.axes.name}, {report.distance, report.x, 'x', 'y', '', ''}, 1e-9);

% The distances that were found keep their field.
longer = p.focus(optics{:}, 'Distance', [0 1e-4]);
[~, report] = longer.run(stack(:, :, 1));
assert({report.distance, report.axes(3).coordinates}, {2e-4, [0 1e-4]}, 1e-5);
[~, report] = p.run(zeros(64, 24, 0, 2));
assert(report.distance, zeros(0, 2));
warning('off', 'refocal:data', 'local');
[~, report] = p.run(NaN(8, 6));
assert(report.distance, NaN);
end

function test_wrong_geometry_is_refused(device)
x = randn(64, 5);
focus = @(varargin) refocal.focus(x, 'backproject', sampling(device){:}, 'Rx', zeros(3, 5), 'Z', 4e-3, varargin{:});
assert_refused('refocal:input', 'rx is for 4 traces, but the input is 64 x 5', @() focus('Rx', zeros(4, 3)));
assert_refused('refocal:input', 'but is 2 x 5', @() focus('Rx', zeros(2, 5)));
assert_refused('refocal:input', 'NaN or Inf at (2, 5)', @() focus('Rx', [zeros(3, 4), [0; NaN; 0]]));
assert_refused('refocal:input', 'no trace reaches', @() focus('Z', 3:5));
assert_refused('refocal:input', 'not 2 x 3', @() focus('X', zeros(2, 3)));
assert_refused('refocal:input', 'not -1500', @() focus('Speed', -1500));
warning('error', 'refocal:pipeline', 'local');
assert_refused('refocal:pipeline', 'one position a column', @() refocal.focus(x(:, 1:3), 'backproject', ...
    sampling(device){:}, 'Rx', 1e-3 * full(eye(3)), 'Z', 4e-3));
end
