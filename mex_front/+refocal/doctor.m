function checks = doctor()
%DOCTOR Test this installation, print a report, and say what to do about each fault.
%   REFOCAL.DOCTOR() checks Refocal's MEX file, the driver and each GPU. It runs short jobs on
%   each GPU and on the CPU, and passes each kind of array and text to Refocal and back. When
%   you report a fault, send all that it prints.
%   CHECKS = REFOCAL.DOCTOR() returns the report instead, as structs with the fields subject,
%   finding and remedy.
%
%   Example:
%     refocal.doctor();
%
%   See also REFOCAL.DEVICES, REFOCAL_SETUP.

found = checkHost();
try
    [~, build] = refocal.internal.call('build');
    [~, json] = refocal.internal.call('doctor');
    found = [found; check('MEX file', build, ''); jsondecode(json); attempt('Arrays', @tryArrays); ...
        attempt('Text', @tryText); attempt('gpuArray', @tryGpuArray)];
catch failure
    found = [found; check('MEX file', 'does not load', failure.message)];
end
if nargout > 0
    checks = found;
    return
end
for i = 1:numel(found)
    fprintf('%-18s %s\n', found(i).subject, found(i).finding);
    if ~isempty(found(i).remedy)
        fprintf('%-18s -> %s\n', '', found(i).remedy);
    end
end
end

function found = checkHost()
if ~exist('OCTAVE_VERSION', 'builtin')
    found = check('MATLAB', [version() ', ' computer('arch')], '');
    return
end
found = check('Octave', [version() ', ' computer()], '');
try
    found = [found; check('MEX compiler', strtrim(mkoctfile('-p', 'CXX')), '')];
catch
    found = [found; check('MEX compiler', 'none', 'To build the MEX file, install the package octave-dev.')];
end
end

function found = attempt(subject, trial)
try
    found = check(subject, trial(), '');
catch failure
    found = check(subject, ['failed: ' failure.message], 'Report this output as a bug.');
end
end

function finding = tryArrays()
onCpu = {'Device', 'cpu'};
x = reshape(mod((1:120) .^ 2, 101), 4, 5, 6);
for type = {'double', 'single', 'int8', 'uint8', 'int16', 'uint16', 'int32', 'uint32', 'int64', 'uint64'}
    expectClose(refocal.convolve(cast(x, type{1}), [1 2; 3 4], onCpu{:}), convn(x, [1 2; 3 4]), type{1});
end
expectClose(refocal.map('2 * x', x > 50, onCpu{:}), 2 * (x > 50), 'logical');
z = complex(x, flip(x));
expectClose(refocal.fft(z, [1 2], onCpu{:}), fft2(z), 'complex');
p = refocal.Pipeline(onCpu{:});
p = p.map('-x', 'Name', 'minus', 'Output', true);
p = p.map('2 * x');
outputs = p.run(x);
expectClose(outputs.minus, -x, 'named outputs');
finding = 'passed: each class, complex numbers and named outputs';
end

function finding = tryText()
% "Test" in Chinese, which this file cannot hold in every release.
word = native2unicode(uint8([230 181 139 232 175 149]), 'UTF-8');
try
    refocal.read(fullfile(tempname(), [word ' 1.h5']));
    failure = struct('message', 'none');
catch failure
end
assert(~isempty(strfind(failure.message, word)), 'a name came back changed in this error: %s', failure.message);
finding = 'passed: a Chinese name';
if ~exist('OCTAVE_VERSION', 'builtin')
    expectClose(refocal.map(string('x + 1'), 1, 'Device', 'cpu'), 2, 'string');
    finding = [finding ', and a string'];
end
end

function finding = tryGpuArray()
x = single(reshape(mod((1:120) .^ 2, 101), 4, 5, 6));
z = complex(x, flip(x));
try
    onGpu = gpuArray(z);
catch failure
    finding = ['not tried: it needs the Parallel Computing Toolbox and a GPU (' strtok(failure.message, newline) ')'];
    return
end
y = refocal.map('2 * conj(x)', onGpu);
assert(isa(y, 'gpuArray'), 'the result is no gpuArray');
expectClose(gather(y), 2 * conj(z), 'gpuArray');
finding = 'passed';
end

function expectClose(result, expected, what)
expected = double(expected);
assert(isequal(size(result), size(expected)) && norm(double(result(:)) - expected(:)) <= 1e-5 * norm(expected(:)), ...
    'a wrong result for %s', what);
end

function found = check(subject, finding, remedy)
found = struct('subject', subject, 'finding', finding, 'remedy', remedy);
end
