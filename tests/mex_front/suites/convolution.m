function tests = convolution()
tests = localfunctions();
end

function options = any_engine(device)
options = {'Device', device, 'Streams', randi(4), 'Chunk', pick('auto', 200, '4KiB'), ...
    'Method', pick('auto', 'direct', 'fft')};
end

function test_is_conv2(device)
for trial = 1:120
    [x, working] = random_array([randi(30), randi(20)]);
    k = random_array([randi(8), randi(5)]);
    shape = pick('full', 'same', 'valid');
    y = refocal.convolve(x, k, shape, any_engine(device){:});
    assert_close(y, conv2(double(x), double(k), shape), working, sprintf('trial %d', trial));
end
end

function test_is_convn(device)
for trial = 1:120
    [x, working] = random_array(randi(9, 1, randi([2 4])));
    k = random_array(randi(4, 1, randi([2 3])));
    shape = pick({}, {'full'}, {'same'}, {'valid'});
    y = refocal.convolve(x, k, shape{:}, any_engine(device){:});
    assert_close(y, convn(double(x), double(k), shape{:}), working, sprintf('trial %d', trial));
end
end

function test_is_imfilter(device)
load_image_package();
for trial = 1:80
    x = randn(randi([8 30]), randi([8 20]), pick(1, 3));
    k = randn(randi(7), randi(6));
    boundary = pick('replicate', 'symmetric', 'circular');
    options = [{'Boundary', boundary}, any_engine(device)];
    assert_close(refocal.convolve(x, k, 'same', options{:}), imfilter(x, k, boundary, 'conv'), 'double');
    assert_close(refocal.convolve(x, k, 'same', options{:}, 'Correlate', true), imfilter(x, k, boundary), 'double');
    % Octave's imfilter pads too little for 'full'.
    assert_close(refocal.convolve(x, k, options{:}), convn(padarray(x, size(k) - 1, boundary), k, 'valid'), 'double');
end
end

function test_gaussian_is_imfilter_with_fspecial(device)
load_image_package();
x = rand(40, 25, 3);
assert_close(refocal.gaussian(x, 1.2, 'Device', device), imfilter(x, fspecial('gaussian', 7, 1.2), 'replicate'), 'double');
assert_close(refocal.gaussian(x, 'FilterSize', [5 3], 'Padding', 0, 'Device', device), ...
    imfilter(x, fspecial('gaussian', [5 3], 0.5)), 'double');
end

function test_gaussian_takes_a_sigma_for_each_dimension(device)
x = rand(12, 9, 14, 2, 'single');
line = @(sigma) exp(-(-ceil(2 * sigma):ceil(2 * sigma))'.^2 / (2 * sigma^2));
k = line(0.5) .* line(1)' .* reshape(line(2), 1, 1, []);
assert_close(refocal.gaussian(x, [0.5 1 2], 'Padding', 0, 'Device', device), convn(double(x), k / sum(k(:)), 'same'), 'single');
assert(refocal.gaussian(uint8(200 * ones(5, 4)), 1, 'Device', device), uint8(200 * ones(5, 4)));
assert(refocal.gaussian(int32([1 1] * 2000000001), 1, 'Device', device), int32([1 1] * 2000000001));
end

function test_axes_count_from_one(device)
x = randn(6, 7, 8);
k = randn(3, 2);
assert_close(refocal.convolve(x, k, 'Axes', [3 1], 'Device', device), convn(x, permute(k, [2 3 1])), 'double');
assert_close(refocal.convolve(x, 1:4, 'Axes', 3, 'Device', device), convn(x, reshape(1:4, 1, 1, 4)), 'double');
assert_close(refocal.convolve(x(:, 1), (1:4)', 'Axes', 2, 'Device', device), conv2(x(:, 1), 1:4), 'double');
end

function test_takes_vectors_scalars_and_octaves_lazy_arrays(device)
for pair = {{(1:9)', [1; 2]}, {1:9, [1; 2]}, {5, magic(3)}, {eye(4), eye(2)}, {5, 2}, {rand(9, 7), rand(17, 19)}}
    assert_close(refocal.convolve(pair{1}{:}, 'Device', device), convn(full(pair{1}{1}), full(pair{1}{2})), 'double');
end
end

function test_empty_input_gives_what_convn_gives(device)
for sizes = {{[0 0], [3 3]}, {[0 5], [2 2]}, {[4 0], [1 3]}, {[4 5], [0 0]}, {[4 5], [0 2]}, {[4 5 0], [3 3]}, {[0 0], [0 0]}}
    x = ones(sizes{1}{1}, 'single');
    k = ones(sizes{1}{2});
    for shape = {'full', 'same', 'valid'}
        assert(refocal.convolve(x, k, shape{1}, 'Device', device), convn(x, k, shape{1}));
    end
end
end

function test_focuses_a_single_frame_and_a_stack(device)
x = complex(randn(12, 20), randn(12, 20));
spacing = [2e-6, 3e-6];
wavenumber = 2 * pi / 5e-7;
lateral = @(n, step) (2 * pi / (n * step) * ifftshift(-n / 2:n / 2 - 1)).^2;
q = lateral(12, spacing(1))' + lateral(20, spacing(2));
focused = @(z) ifft2(fft2(x) .* exp(-1i * z * q ./ (sqrt(wavenumber^2 - q) + wavenumber)));
optics = {'angular-spectrum', 'wave_length', 5e-7, 'SPACING', spacing, 'Pad', 'none', 'Device', device};
assert_close(refocal.focus(x, optics{:}, 'Distance', 1e-4), focused(1e-4), 'double');
assert_close(refocal.focus(single(x), optics{:}, 'Distance', [1e-4, -2e-4]), cat(3, focused(1e-4), focused(-2e-4)), 'single');
assert(size(refocal.focus(x(:, 1), optics{:}, 'Distance', 1e-4)), [12 1]);
end

function load_image_package()
try
    pkg('load', 'image');
catch
    skip('the package image is not installed');
end
end
