function tests = wave_paths()
tests = localfunctions();
end

function [rx, tx, x, z] = scene()
% Five receivers, two sources, and a grid that has more columns than rows, so that a transpose shows.
rx = [linspace(-3.1, 2.9, 5); zeros(2, 5)] * 1e-3;
tx = [-2.3 1.7; 0 0; 0.2 -0.3] * 1e-3;
[x, z] = deal(linspace(-3.05, 3.2, 9) * 1e-3, linspace(3.3, 7.9, 7) * 1e-3);
end

function points = grid_points(x, z, y = 0)
[w, u, v] = ndgrid(z, x, y);
points = [u(:), v(:), w(:)]';
end

function times = refracted(points, elements, surface, speeds)
% The least time by way of any point of the surface, with a row for each point.
down = 1500 / speeds(1) * flight(elements, surface);
up = 1500 / speeds(2) * flight(points, surface);
times = min(permute(up, [1 3 2]) + permute(down, [3 1 2]), [], 3);
end

function check(device, delays, image_size, options, gains = 1, tolerance = 2e-3)
% `delays` is (point, traces...). The stage sums one frame and nine, and those also in the least memory that it takes.
trace_size = size(delays)(2:end);
x = randn([96, prod(trace_size), 9]);
gains = gains .* ones(size(delays));
expected = zeros(rows(delays), 9);
for frame = 1:9
    expected(:, frame) = direct_sum(x(:, :, frame), delays(:, :), gains(:, :));
end
x = reshape(x, [96, trace_size, 9]);
focus = @(x, varargin) refocal.focus(x, 'backproject', sampling(device){:}, options{:}, varargin{:});
first = reshape(x(1:end / 9), [96, trace_size]);
assert_close(focus(first), reshape(expected(:, 1), image_size), 'double', 'one frame', tolerance);
expected = reshape(expected, [image_size, 9]);
assert_close(focus(x), expected, 'double', 'a batch', tolerance);
assert_close(focus(x, 'Memory', least_memory(@(cap) focus(x, 'Memory', cap))), expected, 'double', 'capped', tolerance);
end

function cap = least_memory(call)
try
    call(1);
catch failure
    cap = regexp(failure.message, '(\S+) would work', 'tokens', 'once'){1};
end
end

function test_layers(device)
[rx, tx, x, z] = scene();
boundary = grid_points((-4:1e-3:4) * 1e-3, 2e-3);
leg = @(elements) refracted(grid_points(x, z), elements, boundary, [1500 2800]);
check(device, leg(rx) + permute(leg(tx), [1 3 2]), [7 9], ...
    {'Speed', [1500 2800], 'Thickness', 2e-3, 'Rx', rx, 'Tx', permute(tx, [1 3 2]), 'X', x, 'Z', z});
end

function test_a_profile_is_a_struct_of_rows_or_columns(device)
[rx, ~, x, z] = scene();
profile = struct('x', [-4 -1.5 0.5 2 4]' * 1e-3, 'z', [2.6 2.1 1.9 2.2 2.8] * 1e-3);
along = (-4:1e-3:4) * 1e-3;
surface = [along; 0 * along; interp1(profile.x, profile.z, along, 'linear', 'extrap')];
check(device, 2 * refracted(grid_points(x, z), rx, surface, [1500 2800]), [7 9], ...
    {'Speed', [1500 2800], 'Surface', profile, 'Rx', rx, 'X', x, 'Z', z});
end

function test_a_height_map_is_x_by_y(device)
[rx, ~, x, z] = scene();
[x, y, z] = deal(x(1:4:end), [-1 0.7] * 1e-3, z(1:2:end));
height = @(x, y) 2.2e-3 + 0.1 * x - 0.2 * y;
map = struct('x', [-4 0 1 4] * 1e-3, 'y', [-2 0.5 2] * 1e-3);
map.z = height(map.x', map.y);
[u, v] = ndgrid((-4:0.02:4) * 1e-3, (-1.2:0.02:0.8) * 1e-3);
surface = [u(:), v(:), height(u(:), v(:))]';
check(device, 2 * refracted(grid_points(x, z, y), rx, surface, [1500 2800]), [4 3 2], ...
    {'Speed', [1500 2800], 'Surface', map, 'Rx', rx, 'X', x, 'Y', y, 'Z', z});
end

function test_a_map_of_speeds_is_z_by_x(device)
% Rays are arcs in a linear gradient. Each leg may be out by a 200th of a period, on cells of a 15th of a wavelength.
[rx, ~, x, z] = scene();
[points, slope] = deal(grid_points(x, z), [4e4 0 9e4]);
speed_at = @(positions) 1500 + slope * positions;
speed = struct('x', (-4:0.1:4) * 1e-3, 'z', (0:0.1:9) * 1e-3);
speed.map = reshape(speed_at(grid_points(speed.x, speed.z)), 91, 81);
leg = 2 / norm(slope) * asinh(norm(slope) * 1500 * flight(points, rx) ./ (2 * sqrt(speed_at(points)' .* speed_at(rx))));
check(device, 2 * leg, [7 9], {'Speed', speed, 'Rx', rx, 'X', x, 'Z', z}, 1, 2 * 2 * pi / 200);
end

function test_tables_are_images_by_elements(device)
[~, ~, x, z] = scene();
[back, out] = deal(6e-6 * rand(7, 9, 5), 6e-6 * rand(7, 9, 1, 3));
check(device, reshape(out + back, 63, 5, 3), [7 9], {'RxTimes', back, 'TxTimes', out, 'X', x, 'Z', z});
end

function test_indices_count_from_one(device)
[elements, ~, x, z] = scene();
leg = flight(grid_points(x, z), elements);
[tx, rx] = find(triu(ones(5)));
options = {'Elements', elements, 'X', x, 'Z', z};
check(device, leg(:, tx) + leg(:, rx), [7 9], [options, {'TxIndex', tx, 'RxIndex', rx}]);
check(device, leg(:, tx) + leg(:, rx), [7 9], [options, {'TxIndex', tx - 1, 'RxIndex', rx - 1, 'IndexBase', 0}]);
check(device, leg + permute(leg(:, [5 2]), [1 3 2]), [7 9], [options, {'TxIndex', [5 2], 'RxIndex', uint8(1:5)'}]);
assert_refused('refocal:input', '1 to 5', ...
    @() refocal.focus(randn(96, 15), 'backproject', sampling(device){:}, options{:}, 'RxIndex', rx - 1));
end

function test_indices_mean_the_same_in_a_saved_pipeline(device)
[folder, remover] = temporary_folder();
[elements, ~, x, z] = scene();
p = refocal.Pipeline().focus('backproject', sampling(device){:}, 'Elements', struct('x', elements(1, :)), ...
    'RxIndex', [5; 1; 2], 'X', x, 'Z', z);
p.save([folder '/p.toml']);
traces = randn(96, 3);
expected = reshape(direct_sum(traces, 2 * flight(grid_points(x, z), elements(:, [5 1 2]))), 7, 9);
assert_close(p.run(traces), expected, 'double', 'as built', 2e-3);
assert_close(refocal.Pipeline.load([folder '/p.toml']).run(traces), expected, 'double', 'loaded', 2e-3);
end

function test_kept_dimensions_follow_the_image(device)
[rx, tx, x, z] = scene();
[traces, points] = deal(randn(96, 5, 2, 4), grid_points(x, z));
[y, report] = refocal.focus(traces, 'backproject', sampling(device){:}, 'Rx', rx, 'Tx', permute(tx, [1 3 2]), ...
    'X', x, 'Z', z, 'Keep', 3);
assert({size(y), report.summed_axes}, {[7 9 2 4], 2});
for source = 1:2
    expected = direct_sum(traces(:, :, source, 2), flight(points, rx) + flight(points, tx(:, source)));
    assert_close(y(:, :, source, 2), reshape(expected, 7, 9), 'double', 'one source', 2e-3);
end
end

function test_apodization_is_a_name_or_a_struct(device)
[rx, ~, x, z] = scene();
points = grid_points(x, z);
across = 2 * 0.9 * abs(points(1, :)' - rx(1, :)) ./ points(3, :)';
tukey = @(share) cos(pi / 2 * min(max((across - 1 + share) / share, 0), 1)).^2;
options = {'Rx', rx, 'OneWay', true, 'FNumber', 0.9, 'X', x, 'Z', z, 'Apodization'};
check(device, flight(points, rx), [7 9], [options, {'hann'}], tukey(1));
check(device, flight(points, rx), [7 9], [options, {struct('tukey', 0.3)}], tukey(0.3));
end
