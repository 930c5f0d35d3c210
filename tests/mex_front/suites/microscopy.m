function tests = microscopy()
tests = localfunctions();
end

function test_richardson_lucy_is_the_loop_over_conv2(device)
x = rand(12, 9) + 1;
psf = rand(5, 3);
taps = psf / sum(psf(:));
back = @(image) conv2(image, rot90(taps, 2), 'same');
expected = ones(size(x));
for k = 1:3
    expected = expected .* back(x ./ conv2(expected, taps, 'same')) ./ back(ones(size(x)));
end
assert_close(refocal.deconvolve(x, psf, 'Iterations', 3, 'Device', device), expected, 'double');
end

function test_wiener_takes_a_column_as_its_psf(device)
x = rand(8, 3);
gains = fft([2; 1; 0; 0; 0; 0; 0; 5] / 8);
expected = real(ifft(fft(x) .* conj(gains) ./ (abs(gains).^2 + 0.1)));
assert_close(refocal.deconvolve(x, [5; 2; 1], 'wiener', 'Balance', 0.1, 'Device', device), expected, 'double');
end

function test_unwrap_is_octaves_along_one_dimension(device)
x = 9 * randn(40, 7);
assert_close(refocal.unwrap(x, 2, 'Device', device), unwrap(x, [], 2), 'double');
assert_close(refocal.unwrap(x(:, 1), 'Device', device), unwrap(x(:, 1)), 'double');
ramp = (0:39)' + 2 * (0:6);
assert_close(refocal.unwrap(exp(1i * ramp), 'Device', device), ramp, 'double');
end

function test_a_point_source_scales_the_distance(device)
x = rand(16, 12);
optics = {'Wavelength', 5e-7, 'Spacing', 4e-6, 'Device', device};
assert_close(refocal.focus(x, 'angular-spectrum', 'Distance', -1e-3, 'SourceDistance', 2e-3, optics{:}), ...
             refocal.focus(x, 'angular-spectrum', 'Distance', -2e-3, optics{:}), 'double');
end
