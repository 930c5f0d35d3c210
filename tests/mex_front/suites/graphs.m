function tests = graphs()
tests = localfunctions();
end

function p = flat_field(device)
p = refocal.Pipeline('Device', device).reduce('mean', 3, 'Input', 'dark', 'Name', 'd');
p = p.reduce('mean', 3, 'Input', 'flat', 'Name', 'f');
p = p.map('(x - d) ./ (f - d)', 'Input', 'input', 'Name', 'transmission', 'Output', true).map('-log(x)');
end

function assert_corrected(y, x, dark, flat)
expected = (x - mean(dark, 3)) ./ (mean(flat, 3) - mean(dark, 3));
assert(fieldnames(y), {'data'; 'transmission'});
assert_close(y.transmission, expected, 'double');
assert_close(y.data, -log(expected), 'double');
end

function file = sample(name)
if isempty(getenv('REFOCAL_SAMPLES'))
    skip('REFOCAL_SAMPLES is not set');
end
file = fullfile(getenv('REFOCAL_SAMPLES'), 'jobs', name);
end

function test_outputs_are_a_struct_and_inputs_have_trailing_ones(device)
p = flat_field(device);
for frames = [5 3 4; 5 1 4; 1 3 1; 1 1 1; 5 3 4]'
    [x, dark, flat] = deal(rand(7, 6, frames(1)) + 2, rand(7, 6, frames(2)), rand(7, 6, frames(3)) + 9);
    [y, report] = p.run(x, 'Inputs', struct('dark', dark, 'flat', flat));
    assert_corrected(y, x, dark, flat);
    assert(report.outputs.transmission.shape, size(x));
end
end

function test_each_output_has_its_own_axes(device)
p = refocal.Pipeline('Device', device);
p = p.focus('stolt', 'SampleRate', 1e7, 'Spacing', 1e-3, 'Speed', 1500, 'Name', 'image', 'Output', true);
[y, report] = p.map('abs(x)').reduce('max', 1).run(randn(32, 8));
assert({report.outputs.image.axes.name}, {'z', 'x'});
assert(numel(report.outputs.image.z), size(y.image, 1));
assert(report.outputs.data.axes(1).name, 'x');
end

function test_a_graph_is_saved_and_its_inputs_are_replaced(device)
[folder, remover] = temporary_folder();
[x, dark, flat] = deal(rand(7, 6, 5) + 2, rand(7, 6, 3), rand(7, 6, 4) + 9);
save('-hdf5', [folder '/in.h5'], 'x', 'flat');
p = flat_field(device).withInputs('dark', dark, 'flat', [folder '/in.h5:/flat/value']);
p.save([folder '/p.toml']);
assert_corrected(refocal.Pipeline.load([folder '/p.toml']).run(x), x, dark, flat);
assert_corrected(refocal.run([folder '/p.toml'], x, 'Inputs', struct('dark', dark / 2)), x, dark / 2, flat);
[q, ~] = p.tune(x, 0.05);
assert_corrected(q.run(x), x, dark, flat);
end

function test_a_graph_runs_between_files(device)
[folder, remover] = temporary_folder();
[x, dark, flat] = deal(rand(7, 6, 5) + 2, rand(7, 6, 3), rand(7, 6, 4) + 9);
save('-hdf5', [folder '/in.h5'], 'x');
out = [folder '/out.h5'];
flat_field(device).runFile([folder '/in.h5:/x/value'], out, 'Inputs', struct('dark', dark, 'flat', flat));
assert_corrected(struct('data', refocal.read([out ':/data']), 'transmission', refocal.read([out ':/transmission'])), x, dark, flat);
end

function test_bodies_have_arrays_and_bodies(device)
[folder, remover] = temporary_folder();
[x, k, gain, rounds] = deal(rand(30, 20), rand(19, 15) / 140, rand(30, 20), 3);
save('-hdf5', [folder '/in.h5'], 'rounds');
body = refocal.Pipeline().repeat(2, refocal.Pipeline().convolve(k)).map('x .* gain + input + index(2)', 'gain', gain);
expected = x;
for i = 1:rounds
    expected = conv2(conv2(expected, k, 'same'), k, 'same') .* gain + x + (1:20);
end
p = refocal.Pipeline('Device', device).repeat([folder '/in.h5:/rounds/value'], body);
assert_close(p.run(x), expected, 'double');
end

function test_a_file_is_read_again_after_a_change(device)
[folder, remover] = temporary_folder();
p = refocal.Pipeline('Device', device, 'Inputs', struct('b', [folder '/b.h5:/b/value'])).map('x + b');
for b = 1:3
    save('-hdf5', [folder '/b.h5'], 'b');
    pause(0.05 * (b - 1));
    assert([p.run(1), p.run(2)], [1 2] + b);
end
end

function test_bad_graphs_are_refused(device)
p = refocal.Pipeline('Device', device);
x = rand(6, 5);
assert_refused('refocal:input', 'is named "dark"', @() flat_field(device).run(x));
assert_refused('refocal:input', '"a" is taken', @() p.fft('Name', 'a').fft('Name', 'a').run(x));
assert_refused('refocal:input', 'no stage uses "a"', @() p.fft('Name', 'a').fft('Input', 'input').run(x));
assert_refused('refocal:input', 'b is 4 x 5, which does not broadcast against 6 x 5', ...
    @() p.map('x + b').withInputs('b', rand(4, 5)).run(x));
assert_refused('refocal:input', 'body must be a pipeline', @() p.repeat(2, 3));
assert_refused('refocal:class', 'must be text', @() p.withInputs(1, x));
end

function test_the_tooth_is_corrected_in_one_call(device)
scan = [sample('tooth/scan.h5') ':/exchange/'];
inputs = struct('dark', refocal.read([scan 'data_dark']), 'flat', [scan 'data_white']);
y = flat_field(device).run(refocal.read([scan 'data']), 'Inputs', inputs);
assert(mean(double(y.data(:))), 0.451677, 2e-6);
end

function test_the_tissue_gives_amplitude_and_phase_in_one_call(device)
[hologram, empty] = deal(refocal.read(sample('tissue/hologram.tif')), refocal.read(sample('tissue/reference.tif')));
p = refocal.Pipeline('Device', device).demodulate(0.08, 'Input', 'empty', 'Name', 'reference');
p = p.demodulate(0.08, 'Input', 'input', 'Carrier', 'reference.carrier').map('x ./ reference', 'Name', 'field');
p = p.map('abs(x)', 'Name', 'amplitude', 'Output', true).map('angle(field)', 'Name', 'phase');
[y, report] = p.run(hologram, 'Inputs', struct('empty', empty));
assert(abs(report.carrier), [0.352 0.359], 0.01);
alone = @(x) refocal.demodulate(x, 0.08, 'Carrier', report.carrier, 'Device', device);
assert_close(y.amplitude .* exp(1i * y.phase), alone(hologram) ./ alone(empty), 'single');
end

function test_numbers_from_a_file_are_in_matlabs_order(device)
[folder, remover] = temporary_folder();
[x, sigmas, one, three] = deal(rand(20, 16, 6), [1 3], 1, 3);
save('-v7', [folder '/v.mat'], 'sigmas', 'one', 'three');
at = @(name) [folder '/v.mat:' name];
on = {'Device', device};
smooth = refocal.gaussian(x, sigmas, on{:});
assert(refocal.gaussian(x, at('sigmas'), on{:}), smooth);
assert(refocal.gaussian(x, {at('one'), 3}, on{:}), smooth);
assert(refocal.reduce(x, 'sum', at('one'), on{:}), refocal.reduce(x, 'sum', 1, on{:}));
assert(refocal.bandpass(x, {1, at('three')}, 10, on{:}), refocal.bandpass(x, [1 3], 10, on{:}));
end

function test_keepdims_gives_matlabs_own_mean(device)
x = rand(8, 8);
p = refocal.Pipeline('Device', device).reduce('mean', 1, 'KeepDims', true, 'Name', 'm').map('input - m');
assert_close(p.run(x), x - mean(x, 1), 'double');
end
