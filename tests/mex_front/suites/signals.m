function tests = signals()
tests = localfunctions();
end

function test_frames_are_columns(device)
x = rand(20, 3);
frames = refocal.frame(x, 8, 4, 'Device', device);
assert(size(frames), [8 4 3]);
assert(frames(:, 2, 3), x(5:12, 3));
end

function test_fft_takes_lengths_in_the_order_of_dimensions(device)
x = rand(12, 10);
window = 0.5 - 0.5 * cos(2 * pi * (0:11)' / 12);
assert(refocal.fft(x, 'Length', 16, 'Window', 'hann', 'Device', device), fft(x .* window, 16), 1e-12);
assert(refocal.fft(x, 'Window', struct('tukey', 1), 'Device', device), fft(x .* window), 1e-12);
assert(refocal.fft(x, [1 2], 'Length', [16 6], 'Device', device), fft2(x, 16, 6), 1e-12);
end

function test_resample_counts_positions_from_one(device)
x = rand(30, 2);
assert(refocal.resample(x, 'Positions', [30 1 7], 'Device', device), x([30 1 7], :));
assert(refocal.resample(x(:, 1)', 'Positions', [2; 3], 'Device', device), x(2:3, 1)');
assert(size(refocal.resample(x, [2 3], 'Device', device)), [20 2]);
end

function test_a_bank_has_a_kernel_in_each_column(device)
x = rand(30, 2);
kernels = rand(5, 3);
filtered = refocal.convolve(x, kernels, 'Bank', true, 'Device', device);
assert(size(filtered), [34 3 2]);
assert(filtered(:, 3, 2), conv(x(:, 2), kernels(:, 3)), 1e-12);
end

function test_a_bank_follows_a_row(device)
x = [1 5 2 8 3 9];
kernels = [1 1; 1 0; 1 1];
filtered = refocal.convolve(x, kernels, 'same', 'Bank', true, 'Device', device);
assert(filtered, cat(3, conv(x, [1 1 1], 'same'), conv(x, [1 0 1], 'same')), 1e-12);
end

function test_a_bank_of_pages_lies_as_its_pages_do(device)
x = rand(7, 6);
for kernels = {rand(3, 2, 2), rand(1, 3, 2)}
    k = kernels{1};
    filtered = refocal.convolve(x, k, 'Bank', true, 'Device', device);
    assert(filtered, cat(3, conv2(x, k(:, :, 1)), conv2(x, k(:, :, 2))), 1e-12);
end
end

function test_coordinates_name_the_first_dimension(device)
x = rand(4, 3);
[same, report] = refocal.coordinates(x, 'Label', 'z', 'Unit', 'm', 'Scale', 0.5, 'Device', device);
assert(same, x);
assert(report.z(:), (0:3)' / 2);
end
