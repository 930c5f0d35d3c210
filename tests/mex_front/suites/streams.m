function tests = streams()
tests = localfunctions();
end

function test_results_join_to_those_of_a_run(device)
p = refocal.Pipeline('Device', device).convolve(rand(3, 2, 5), 'Boundary', 'symmetric');
x = complex(rand(7, 6, 30, 'single'), rand(7, 6, 30, 'single'));
x(:, :, 1) = real(x(:, :, 1));
s = p.open(x(:, :, 2));
y = s.pull();
assert(size(y), [7 6 0]);
for frames = {1, [], 2:3, 4, 5:30}
    s.push(x(:, :, frames{1}));
    y = cat(3, y, s.pull());
end
assert(size(y, 3), 28);
assert_close(cat(3, y, s.close()), p.run(x), 'single');
assert_refused('refocal:input', 'closed', @() s.push(x));
end

function test_an_output_that_cannot_be_made_does_not_lose_the_others(device)
p = refocal.Pipeline('Device', device).select('(:, 21)', 'Name', 'late', 'Output', true).map('2 * x', 'Input', 'input');
x = rand(5, 7);
s = p.open(x(:, 1));
s.push(x);
lastwarn('');
evalc('y = s.close();');
assert_close(y.data, 2 * x, 'double');
assert(~isempty(strfind(lastwarn(), 'too few')));
assert_refused('refocal:input', 'too few', @() s.pull());
end

function test_a_signal_streams_along_its_column(device)
p = refocal.Pipeline('Device', device, 'Chunk', 1000).convolve([1; 2; 3]);
x = rand(20000, 1);
s = p.open(0);
s.push(x);
assert_close([s.pull(0); s.close()], conv(x, [1; 2; 3], 'same'), 'double');
end

function test_outputs_are_a_struct_and_a_mean_comes_on_closing(device)
[x, dark] = deal(rand(7, 6, 9), rand(7, 6));
p = refocal.Pipeline('Device', device).reduce('mean', 3, 'Input', 'dark', 'Name', 'd');
p = p.map('x - d', 'Input', 'input', 'Name', 'light', 'Output', true).reduce('mean', 3);
s = p.open(dark, 'Inputs', struct('dark', dark));
s.push(x);
y = s.pull();
assert_close(y.light, x - dark, 'double');
assert(isempty(y.data));
y = s.close();
assert_close(y.data, mean(x - dark, 3), 'double');
end

function test_readings_and_warnings_come_too(device)
p = refocal.Pipeline('Device', device).demodulate('Carrier', 'auto', 'Radius', 0.05);
x = repmat(cos(2 * pi * ((0:31)' / 4 + (0:23) / 8)), 1, 1, 3);
[~, report] = p.run(x);
s = p.open(x(:, :, 1));
s.push(x);
[~, readings] = s.close();
assert(readings.carrier, report.carrier, 1e-12);
s = refocal.Pipeline('Device', device).map('sqrt(x)').open([1; 1]);
s.push([1; -1]);
assert(strfind(evalc('s.close();'), 'map made 1 NaN'));
end

function test_wrong_calls_lose_nothing(device)
p = refocal.Pipeline('Device', device);
x = rand(7, 6, 2, 'single');
s = p.open(x(:, :, 1));
s.push(x);
assert_refused('refocal:input', 'must be 7 x 6 x N float32', @() s.push(rand(6, 7, 'single')));
assert_refused('refocal:input', 'not 7 x 6 x 2 float64', @() s.push(double(x)));
assert(s.close(), x);
assert_refused('refocal:input', 'needs all of the stream', @() p.fft(3).map('abs(x)').open(x(:, :, 1)));
end

function test_a_last_median_comes_on_closing(device)
p = refocal.Pipeline('Device', device).reduce('median', 3);
x = rand(7, 6, 5, 'single');
s = p.open(x(:, :, 1));
s.push(x);
assert(isempty(s.pull()));
assert(s.close(), median(x, 3));
end

function test_clearing_a_stream_frees_it(device)
s = refocal.Pipeline('Device', device).open(0);
number = s.number;
clear s
assert_refused('refocal:input', 'has been freed', @() refocal.internal.call('streamClose', number));
end
