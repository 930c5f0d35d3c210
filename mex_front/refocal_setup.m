function refocal_setup()
%REFOCAL_SETUP Build Refocal's gateway for this MATLAB or Octave, and add Refocal to the path.
%   Run it once from the folder build/matlab, and again after moving to another
%   release. It needs only the C++ compiler that MEX uses anyway.
%
%   See also REFOCAL.DOCTOR.

folder = fileparts(mfilename('fullpath'));
if ~exist(fullfile(folder, 'lib', 'librefocal.so'), 'file')
    error('refocal:setup', '%s has no librefocal. Run make, and then the refocal_setup in build/matlab.', folder);
end

% Octave mistakes refocal.reset for its own at each change of folder.
warnings = warning('off', 'Octave:shadowed-function');
restoreWarnings = onCleanup(@() warning(warnings));

% Both hosts hand their arguments to a shell, so these hold no path of the user's.
previous = cd(folder);
restore = onCleanup(@() cd(previous));
sources = strcat('src/', {'arrays', 'gateway', 'gpu_arrays', 'watcher'}, '.cpp');
common = [sources, {'-Iinclude', '-Llib', '-lrefocal'}];
target = '+refocal/+internal/gateway';
findLibrary = '-Wl,@src/linker_options';

if exist('OCTAVE_VERSION', 'builtin')
    buildForOctave([common, {findLibrary, '-o', target}]);
else
    buildForMatlab([common, {'CXXFLAGS=$CXXFLAGS -std=c++17', ['LDFLAGS=$LDFLAGS ' findLibrary], '-output', target}]);
end
clear('restore');
addpath(folder);
rehash();
[~, build] = refocal.internal.call('build');
fprintf('Refocal''s gateway is built (%s). Try refocal.doctor.\n', build);
end

function buildForOctave(options)
clear('-functions', 'gateway', 'call');
% Before 8.4, Octave gives an interleaved result half of its memory.
if compare_versions(OCTAVE_VERSION, '8.4.0', '>=')
    options{end + 1} = '-R2018a';
end
[messages, status] = mkoctfile('--mex', options{:});
if status ~= 0
    error('refocal:setup', 'The gateway did not compile. Is the package octave-dev installed?\n%s', messages);
end
end

function buildForMatlab(options)
clear('mex');
headers = fullfile(matlabroot, 'toolbox', 'parallel', 'gpu', 'extern', 'include');
% The library has had both names.
names = {'mwgpumexbinder', 'mwgpu'};
names = names(isfile(fullfile(matlabroot, 'bin', computer('arch'), strcat('lib', names, '.so'))));
if isfile(fullfile(headers, 'gpu', 'mxGPUArray.h')) && ~isempty(names)
    options = [options, {'-DREFOCAL_GPU_ARRAYS', ['-I' headers], ['-l' names{1}]}];
end
try
    mex('-R2018a', '-silent', options{:}, '-lut');
catch failure
    error('refocal:setup', 'The gateway did not compile. Does "mex -setup C++" find a compiler?\n%s', failure.message);
end
end
