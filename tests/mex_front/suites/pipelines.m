function tests = pipelines()
tests = localfunctions();
end

function p = long_pipeline(device)
% The second kernel and the mask are too large, or too complex, for a line of TOML.
p = refocal.Pipeline('Streams', 3, 'Device', device).convolve(randn(3, 2), 'Boundary', 'reflect');
p = p.convolve(complex(randn(4, 1), randn(4, 1)), 'Axes', 3);
p = p.focus('angular-spectrum', 'Wavelength', 633e-9, 'Spacing', [6.9e-6, 5e-6], 'Distance', -0.029);
p = p.map('x .* mask + index(2)', 'mask', rand(24, 18));
end

function test_tuning_keeps_the_result(device)
x = randn(24, 18, 5, 'single');
p = long_pipeline(device);
[q, trials] = p.tune(x, 0.5);
assert({trials(1).streams, trials(2).streams}, {'auto', 1});
assert(all([trials.bytes_per_second] > 0));
assert_close(q.run(x), p.run(x), 'single');
assert(numel(strfind(evalc('p.tune(x, 0.2);'), '<- chosen')), 1);
assert_refused('refocal:input', 'seconds must be positive', @() p.tune(x, -1));
end

function test_a_saved_pipeline_gives_the_command_the_same_result(device)
[folder, remover] = temporary_folder();
x = randn(24, 18, 5, 'single');
save('-hdf5', [folder '/in.h5'], 'x');
p = long_pipeline(device);
[y, report] = p.run(x);
assert(report.shape, size(y));
assert(strncmp(report.device, device, 3));

mkdir([folder '/a']);
p.save([folder '/a/p.toml']);
assert(numel(readdir([folder '/a'])), 5);
rename([folder '/a'], [folder '/b']);
run_command('run', [folder '/b/p.toml'], [folder '/in.h5:/x/value'], [folder '/out.h5']);
assert_close(refocal.read([folder '/out.h5']), y, 'single');
assert_close(refocal.run([folder '/b/p.toml'], x, 'Streams', 1), y, 'single');
assert_close(refocal.Pipeline.load([folder '/b/p.toml']).map('2 * x').run(x), 2 * y, 'single');
end

function test_runs_from_file_to_file(device)
[folder, remover] = temporary_folder();
x = randn(24, 18, 5);
save('-hdf5', [folder '/in.h5'], 'x');
p = long_pipeline(device);
files = {[folder '/in.h5:/x/value'], [folder '/out.h5']};
report = p.runFile(files{:});
assert(report.shape, size(x));
assert_close(refocal.read(files{2}), p.run(x), 'double');
assert_refused('refocal:input', 'exists; ''Force'' replaces', @() p.runFile(files{:}));
resumed = p.runFile(files{:}, 'Resume', true);
assert([report.resumed_chunks, resumed.resumed_chunks], [0, report.chunks]);
assert_refused('refocal:input', 'no.h5', @() p.runFile('no.h5', files{2}, 'Force', true));
assert_refused('refocal:input', 'no pipeline file', @() p.save([folder '/in.h5']));
p.map('real(x)').cast('float16').runFile(files{:}, 'Force', true);
assert(refocal.read(files{2}), single(real(p.run(x))), -1e-3);
p.cast('int16').runFile(files{:}, 'Force', true);
assert(refocal.read(files{2}), single(round(p.run(x))));
assert(readdir(folder)', {'.', '..', 'in.h5', 'out.h5'});
store = [folder '/out.zarr'];
p.runFile(files{1}, store);
assert_close(refocal.read(store), p.run(x), 'double');
assert_close(refocal.Pipeline.load(store).run(x), p.run(x), 'double');
end

function test_reads_each_class_and_a_kernel_from_a_file(device)
[folder, remover] = temporary_folder();
k = randn(3, 5);
counts = uint16(magic(4)(:, 1:3));
save('-hdf5', [folder '/in.h5'], 'k', 'counts');
assert(refocal.read([folder '/in.h5:/counts/value']), counts);
assert_close(refocal.convolve(counts, [folder '/in.h5:/k/value'], 'Device', device), conv2(double(counts), k), 'single');
assert_refused('refocal:input', 'has no dataset /y', @() refocal.read([folder '/in.h5:/y']));
end

function test_paths_start_where_they_were_given(device)
[folder, remover] = temporary_folder();
k = 5;
save('-hdf5', [folder '/k.h5'], 'k');
previous = cd(folder);
p = refocal.Pipeline('Device', device).convolve('k.h5:/k/value').map('1 ./ (x .* zero)', 'zero', -0);
cd(previous);
assert(p.run(1), -Inf);

home = getenv('HOME');
restorer = onCleanup(@() setenv('HOME', home));
setenv('HOME', folder);
p.save('~/p.toml');
assert(refocal.run([folder '/p.toml'], 1), -Inf);
end

function test_a_pipeline_is_a_value_and_survives_a_reset(device)
x = randn(9, 7);
k = randn(3, 4);
first = refocal.Pipeline('Device', device).convolve(k);
second = first.map('-x');
assert_close(first.run(x), conv2(x, k, 'same'), 'double');
refocal.reset();
assert_close(second.run(single(x)), -conv2(double(single(x)), k, 'same'), 'single');
assert_close(second.run(x, 'Precision', 'single'), -conv2(x, k, 'same'), 'single');
assert(strfind(evalc('disp(second)'), 'expr = "-x"'));
end

function test_wrong_calls_are_refused_and_harm_nothing(device)
x = rand(6, 5);
p = refocal.Pipeline('Device', device);
assert_refused('refocal:class', 'not cell', @() refocal.convolve({x}, 1));
assert_refused('refocal:class', 'not char', @() refocal.convolve('abc', 1));
assert_refused('refocal:class', 'not struct', @() p.run(struct('a', 1)));
assert_refused('refocal:class', 'not function_handle', @() refocal.convolve(x, @sin));
assert_refused('refocal:class', 'not refocal.Pipeline', @() refocal.map('x', p));
assert_refused('refocal:class', 'sparse', @() refocal.convolve(sparse(x), 1));
assert_refused('refocal:class', 'sparse', @() refocal.convolve(x, speye(2)));
assert_refused('refocal:class', 'not cell', @() refocal.convolve(x, {1, 2}));
assert_refused('refocal:class', 'not cell', @() refocal.gaussian(x, {}));
assert_refused('refocal:class', 'must be text', @() refocal.run({}, x));
assert_refused('refocal:class', 'must be text', @() p.run(x, 3, 4));
assert_refused('refocal:class', 'sparse', @() refocal.convolve([], speye(2)));
assert_refused('refocal:class', 'expression first', @() refocal.map(x, 'x + 1'));
assert_refused('refocal:class', 'complex integers', @() p.cast('int8').run(1i));
assert_refused('refocal:input', 'did you mean "boundary"?', @() refocal.convolve(x, 1, 'Boundry', 'zero'));
assert_refused('refocal:input', 'no option "Force"', @() p.run(x, 'Force', true));
assert_refused('refocal:input', 'no option "Boundary"', @() p.convolve(1).run(x, 'Boundary', 'zero'));
assert_refused('refocal:input', 'not "middle"', @() refocal.convolve(x, 1, 'middle'));
assert_refused('refocal:input', 'pairs', @() refocal.convolve(x, 1, 'same', 'Boundary'));
assert_refused('refocal:input', 'pairs', @() p.run(x, 'Streams'));
assert_refused('refocal:input', 'streams must be', @() refocal.Pipeline('Streams', 0));
assert_refused('refocal:input', 'true or false', @() p.run(x, 'Quiet', 'yes'));
assert_refused('refocal:input', 'missing', @() refocal.convolve(x));
assert_refused('refocal:input', 'b is 4 x 5, which does not broadcast against 6 x 5', @() p.map('x + b', 'b', rand(4, 5)).run(x));
assert_refused('refocal:input', '1 to 3 axes', @() refocal.convolve(x, ones(2, 2, 2, 2)));
assert_refused('refocal:input', 'needs wavelength', @() p.focus('angular-spectrum'));
assert_refused('refocal:input', 'no.toml', @() refocal.run('no.toml', x));
assert_refused('refocal:input', '%s%n', @() refocal.map('%s%n', x));
assert_refused('refocal:failed', 'allocate', @() p.map('x + b + c', 'b', ones(1, 2^14), 'c', ones(1, 1, 2^15)).run(ones(2^15, 1)));
assert(p.run(x), x);
end
