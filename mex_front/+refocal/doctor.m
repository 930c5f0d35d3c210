function checks = doctor()
%DOCTOR Check the compiler, the gateway, the driver and each GPU, and say what to do about each fault.
%   REFOCAL.DOCTOR() prints its findings, which include a short job on each device.
%   CHECKS = REFOCAL.DOCTOR() returns them, as structs with subject, finding and remedy.
%
%   Example:
%     refocal.doctor();
%
%   See also REFOCAL.DEVICES, REFOCAL_SETUP.

found = checkCompiler();
try
    [~, build] = refocal.internal.call('build');
    [~, json] = refocal.internal.call('doctor');
    found = [found; check('Gateway', build, ''); jsondecode(json)];
catch failure
    found = [found; check('Gateway', 'does not load', failure.message)];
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

function found = checkCompiler()
try
    if exist('OCTAVE_VERSION', 'builtin')
        remedy = 'To build the gateway, install the package octave-dev.';
        name = strtrim(mkoctfile('-p', 'CXX'));
    else
        remedy = 'To build the gateway, install g++, and run: mex -setup C++';
        selected = mex.getCompilerConfigurations('C++', 'Selected');
        name = selected(1).Name;
    end
    found = check('MEX compiler', name, '');
catch
    found = check('MEX compiler', 'none', remedy);
end
end

function found = check(subject, finding, remedy)
found = struct('subject', subject, 'finding', finding, 'remedy', remedy);
end
