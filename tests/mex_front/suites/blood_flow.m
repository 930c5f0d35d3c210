function tests = blood_flow()
tests = localfunctions();
end

function test_clutter_works_along_the_last_dimension(device)
x = complex(randn(9, 7, 12), randn(9, 7, 12));
[u, s, v] = svd(reshape(x, [], 12), 'econ');
expected = reshape(u(:, 3:end) * s(3:end, 3:end) * v(:, 3:end)', size(x));
assert_close(refocal.clutter(x, 'svd', 'Rank', 2, 'Device', device), expected, 'double', '', 1e-11);
assert_close(refocal.clutter(x, 'Rank', 2, 'Device', device), expected, 'double', '', 1e-11);
batch = refocal.clutter(cat(4, x, 2 * x), 'Rank', 2, 'Axis', 3, 'Device', device);
assert_close(batch, cat(4, expected, 2 * expected), 'double', '', 1e-11);
assert_close(refocal.clutter(x, 'polynomial', 'Order', 0, 'Device', device), x - mean(x, 3), 'double');
end

function test_doppler_smooths_in_the_order_of_the_dimensions(device)
x = complex(randn(9, 7, 12), randn(9, 7, 12));
r = conv2(sum(x(:, :, 2:end) .* conj(x(:, :, 1:end - 1)), 3), ones(4, 3), 'same');
found = refocal.doppler(x, 'Prf', 1e4, 'Frequency', 5e6, 'Speed', 1540, 'Smooth', [4 3], 'Device', device);
assert_close(found, 1540 * 1e4 * angle(r) / (4 * pi * 5e6), 'double');
assert_close(refocal.doppler(x, 'power', 'Axis', 1, 'Device', device), squeeze(mean(abs(x) .^ 2, 1)), 'double');
end
