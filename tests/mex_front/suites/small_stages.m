function tests = small_stages()
tests = localfunctions();
end

function test_fft_is_octaves(device)
x = complex(randn(7, 6, 5), randn(7, 6, 5));
on = {'Device', device};
assert_close(refocal.fft(x, on{:}), fft(x), 'double');
assert_close(refocal.fft(single(x), [1 2], on{:}), fft2(x), 'single');
assert_close(refocal.fft(x, [3; 1], 'Shift', true, on{:}), fftshift(fftshift(fft(fft(x), [], 3), 1), 3), 'double');
assert_close(refocal.fft(x, 'Inverse', true, 'Shift', 1, 'Axes', 3, on{:}), ifft(ifftshift(x, 3), [], 3), 'double');
assert_close(refocal.fft(x(:, 1), [1 2], on{:}), fft(x(:, 1)), 'double');
end

function test_first_dimensions_of_size_one_are_skipped(device)
on = {'Device', device};
p = refocal.Pipeline(on{:});
for shape = {[1 12], [1 1 12], [1 12 3], [12 1]}
    x = randn(shape{1});
    assert_close(refocal.fft(x, on{:}), fft(x), 'double');
    assert_close(p.fft('Inverse', true).run(x), ifft(x), 'double');
    assert_close(refocal.demean(x, on{:}), x - mean(x), 'double');
    columns = reshape(x, 12, []);
    assert_close(p.bandpass([1 4], 10).run(x), reshape(p.bandpass([1 4], 10).run(columns), size(x)), 'double');
    assert_close(refocal.fft(x, 1, on{:}), fft(x, [], 1), 'double');
end
row = randn(1, 12);
assert(refocal.demean(row, 1, on{:}), zeros(1, 12));
assert(refocal.complex([3 4], on{:}), 3 + 4i);
assert(refocal.select(row, '(2:2:end)', on{:}), row(2:2:end));
assert(refocal.select(row, '(1, :)', on{:}), row);
assert_close(refocal.convolve(row, [1 2 3], on{:}), conv(row, [1 2 3]), 'double');
chirp = struct('chirp', [1 2], 'duration', 0.5, 'sample_rate', 10);
assert_close(refocal.convolve(row, chirp, on{:}), refocal.convolve(row.', chirp, on{:}).', 'double');
end

function test_a_saved_pipeline_still_skips_them(device)
[folder, remover] = temporary_folder();
row = randn(1, 12);
refocal.Pipeline('Device', device).select('(2:end)').demean().fft().save([folder '/p.toml']);
assert_close(refocal.run([folder '/p.toml'], row), fft(row(2:end) - mean(row(2:end))), 'double');
end

function test_wide_integers_are_not_rounded(device)
x = [intmax('int64') - 1, 3; 4, 5];
assert(refocal.transpose(x, 'Device', device), x.');
assert(refocal.demean(int32(2^30 + [1; 2; 3]), 'Device', device), [-1; 0; 1]);
warning('error', 'refocal:data', 'local');
assert_refused('refocal:data', 'saturated 2 values', @() refocal.cast([-1 255 256], 'uint8', 'Device', device));
end

function test_bandpass_filters_columns(device)
x = randn(50, 3, 2);
f = 25e6 * bin_frequencies(50);
on = {'Device', device};
mirrored = ifft(fft([x; flip(x)]) .* band_gain(abs(25e6 * bin_frequencies(100)), [2e6 8e6]));
assert_close(refocal.bandpass(x, [2e6 8e6], 25e6, on{:}), mirrored(1:50, :, :), 'double');
on = [on, {'Boundary', 'circular'}];
assert_close(refocal.bandpass(x(:, 1), [2e6; 8e6], 'SampleRate', 25e6, 'Taper', 2e6, 'Analytic', true, on{:}), ...
    ifft(2 * fft(x(:, 1)) .* band_gain(f, [2e6 8e6], 2e6)), 'double');
hilbert_gain = [1; 2 * ones(24, 1); 1; zeros(24, 1)];
assert_close(refocal.bandpass(x, 'Analytic', true, on{:}), ifft(fft(x) .* hilbert_gain), 'double');
end

function test_statistics_follow_matlabs_customs(device)
x = randn(6, 5, 4);
on = {'Device', device};
assert_close(refocal.reduce(x, 'std', 3, on{:}), std(x, 0, 3), 'double');
assert_close(refocal.reduce(x, 'std', 3, 'Ddof', 0, on{:}), std(x, 1, 3), 'double');
assert_close(refocal.reduce(x, 'median', 3, on{:}), median(x, 3), 'double');
[~, index] = max(x, [], 3);
assert(refocal.reduce(x, 'argmax', 3, on{:}), index);
[~, index] = min(x(:));
assert(refocal.reduce(x, 'argmin', 1:3, on{:}), index);
end

function test_sizes_and_margins_list_the_first_dimension_first(device)
x = randn(6, 5, 4);
on = {'Device', device};
assert(refocal.reshape(x, [3 -1 2], on{:}), reshape(x, 3, [], 2));
assert(refocal.pad(x, [1 0; 0 2], 'replicate', on{:}), x([1 1:6], [1:5 5 5], :));
assert(refocal.pad(x(:, 1, 1), [1 2], on{:}), [0; x(:, 1, 1); 0; 0]);
assert(refocal.pad(x, 1, 'circular', on{:}), x([6 1:6 1], [5 1:5 1], :));
assert_close(refocal.bin(x, [2 1], on{:}), (x(1:2:end, :, :) + x(2:2:end, :, :)) / 2, 'double');
assert_close(refocal.bin(1:6, 2, on{:}), [1.5 3.5 5.5], 'double');
neighbours = cat(4, x([1 1:5], :, :), x, x([2:6 6], :, :));
assert(refocal.median(x, [3 1], on{:}), median(neighbours, 4));
end

function test_reduce_and_demean_count_dimensions_from_one(device)
x = randn(7, 6, 5);
on = {'Device', device};
assert(refocal.reduce(x, 'max', 3, on{:}), max(x, [], 3));
assert(refocal.reduce(x, 'Min', 'Axes', 1, on{:}), squeeze(min(x)));
assert_close(refocal.reduce(x, 'Axes', [1 3], 'Op', 'sum', on{:}), sum(sum(x, 3))', 'double');
assert_close(refocal.reduce(single(x), 'mean', 1:2, on{:}), squeeze(mean(mean(x))), 'single');
assert_close(refocal.reduce(single(x + 1), 'mean', 1:3, on{:}), mean(x(:) + 1), 'single');
assert(refocal.reduce(x(:, :, 1), 'max', 3, on{:}), x(:, :, 1));
assert_close(refocal.demean(x, on{:}), x - mean(x), 'double');
assert_close(refocal.demean(x, [2 3], on{:}), x - mean(x(:, :), 2), 'double');
assert(refocal.demean(x(:, :, 1), 3, on{:}), zeros(7, 6));
end

function test_transpose_is_permute(device)
x = complex(randn(4, 3, 5, 2), 1);
for order = perms(1:3)'
    assert(refocal.transpose(x, order, 'Device', device), permute(x, [order', 4]));
end
assert(refocal.transpose(x, 3, 'Device', device), permute(x, [3 1 2 4]));
assert(refocal.transpose(x(:, 1), 'Device', device), x(:, 1).');
assert(refocal.transpose(x(:, :, 1), [3 1 2], 'Device', device), permute(x(:, :, 1), [3 1 2]));
end

function test_select_is_indexing(device)
x = randn(7, 6, 5);
for index = {'(:, 1:2:end, :)', '(2:5, end, 3)', '(end:-1:1, 2, :)', '(end-1, end - 3:end-1, 5:-2:2)', '(1, 1, 1)', ...
             '(7:-3:1, end:-1:end-5, 1:3:5)', '(:, :, 2, 1)'}
    assert(refocal.select(x, index{1}, 'Device', device), eval(['x' index{1}]));
end
assert(refocal.select(x, 'Index', '2:3', 'Device', device), x(2:3, :, :));
warning('error', 'refocal:pipeline', 'local');
assert_refused('refocal:pipeline', '7 x 6 x 5', @() refocal.select(x, '(:, 2:9)', 'Device', device));
end

function test_complex_joins_parts(device)
x = int16(100 * randn(2, 5, 2));
parts = single(x);
assert(refocal.complex(x, 'Device', device), squeeze(complex(parts(1, :, :), parts(2, :, :))));
assert(refocal.complex([3; 4], 'Device', device), 3 + 4i);
assert(refocal.complex(x, 3, 'Conjugate', true, 'Device', device), complex(parts(:, :, 1), -parts(:, :, 2)));
end

function test_demodulate_orders_the_carrier_as_its_axes(device)
[i, j] = ndgrid(0:39, 0:23);
wave = exp(2i * pi * (-0.3 * i + 0.25 * j));
x = real(wave) + 0.1 * randn(40, 24, 2);
gain = band_gain(hypot(bin_frequencies(40), bin_frequencies(24)'), [-0.2 0.2], 0.05);
expected = ifft2(fft2(x ./ wave) .* gain);
on = {'Device', device, 'Boundary', 'circular'};
[y, report] = refocal.demodulate(x, 0.2, on{:});
assert(report.carrier, [-0.3 0.25], 1e-3);
assert_close(refocal.demodulate(x, 0.2, 'Carrier', report.carrier, on{:}), y, 'double');
assert_close(refocal.demodulate(x, 0.2, 'Carrier', [-0.3; 0.25], on{:}), expected, 'double');
assert_close(refocal.demodulate(x, 'Radius', 0.2, 'Axes', [2 1], 'Carrier', [0.25 -0.3], on{:}), expected, 'double');
p = refocal.Pipeline('Device', device).demodulate(0.2, 'Axes', [2 1]).map('x + b', 'b', wave).demodulate(0.2);
[~, report] = p.run(x);
assert([report.carrier; report.carrier_2], [-0.25 0.3; -0.3 0.25], 1e-3);
[~, report] = refocal.demodulate(x(:, 1), 0.1, 'Axes', 1, on{:});
assert(report.carrier, 0.3, 1e-2);
end

function test_rescale_takes_the_extremes_of_each_frame(device)
x = randn(7, 6, 3);
stretch = @(x, low, high) (x - low) ./ (high - low);
on = {'Device', device};
assert_close(refocal.rescale(x, on{:}), stretch(x, min(min(x)), max(max(x))), 'double');
assert_close(refocal.rescale(x, 'single', 'Axes', 2, on{:}), stretch(x, min(x, [], 2), max(x, [], 2)), 'single');
assert_close(refocal.rescale(x(:, 1), on{:}), stretch(x(:, 1), min(x(:, 1)), max(x(:, 1))), 'double');
assert(refocal.rescale(x, 'To', 'uint8', 'Range', [-1 2], on{:}), uint8(255 * stretch(x, -1, 2)));
assert(refocal.rescale(1i * x, 'uint8', 'dB', 30, 'Per', 'all', on{:}), ...
    uint8(255 * stretch(20 * log10(abs(x) / max(abs(x(:)))), -30, 0)));
end

function test_methods_are_the_functions_and_hide_no_built_in(device)
[folder, remover] = temporary_folder();
x = randn(2, 16, 6, 5);
p = refocal.Pipeline('Device', device).complex().demean(2).bandpass([1 4], 10).fft([1 2], 'Shift', true);
p = p.demodulate(0.3, 'Axes', [1 3], 'Carrier', [0.1 0.2]).select('(2:end, end:-2:1)').transpose([3 1]);
p = p.reduce('sum', 3).rescale();
y = refocal.fft(refocal.bandpass(refocal.demean(refocal.complex(x), 2), [1 4], 10), [1 2], 'Shift', true);
y = refocal.demodulate(y, 0.3, 'Axes', [1 3], 'Carrier', [0.1 0.2]);
y = rescale(abs(transpose(squeeze(sum(y(2:end, end:-2:1, :), 2)))));
assert_close(p.run(x), y, 'double');
flipped = p.';
assert_close(flipped.run(x), y.', 'double');

save('-hdf5', [folder '/in.h5'], 'x');
p.save([folder '/p.toml']);
run_command('run', [folder '/p.toml'], [folder '/in.h5:/x/value'], [folder '/out.h5']);
assert_close(refocal.read([folder '/out.h5']), y, 'double');
end

function test_wrong_calls_are_refused(device)
x = rand(6, 5);
p = refocal.Pipeline('Device', device);
for name = {'bandpass', 'fft', 'demean', 'reduce', 'transpose', 'select', 'complex', 'demodulate', 'rescale'}
    assert_refused('refocal:input', 'missing', @() feval(['refocal.' name{1}]));
end
assert_refused('refocal:input', 'from 1 to 32, not 0', @() p.fft(0));
assert_refused('refocal:input', 'twice', @() p.transpose([1 1]).run(x));
assert_refused('refocal:input', 'needs axes', @() p.reduce('max', 'Streams', 2));
assert_refused('refocal:input', 'not "mode"', @() p.reduce('mode', 1));
assert_refused('refocal:input', 'real input', @() p.reduce('max', 1).run(1i * x));
assert_refused('refocal:input', 'counts from 1', @() p.select('(0:2, :)'));
assert_refused('refocal:input', '(:, 1:2:end, 3)', @() p.select('([1 3], :)'));
assert_refused('refocal:input', 'must be text', @() p.select(301:600));
assert_refused('refocal:input', 'selects nothing', @() p.select('(7, :)').run(x));
assert_refused('refocal:input', 'has 5 in 6 x 5', @() p.complex(2).run(x));
assert_refused('refocal:input', 'needs sample_rate', @() p.bandpass([1 2]).run(x));
assert_refused('refocal:input', 'one number for each', @() p.demodulate(0.1, 'Carrier', 0.2).run(x));
assert_refused('refocal:input', 'to must be', @() p.rescale(255));
assert_refused('refocal:input', 'pairs', @() p.fft(1, 2));
assert_refused('refocal:class', 'must be text', @() p.rescale(0, 1));
assert_refused('refocal:class', 'not cell', @() p.demean({1}));
end
