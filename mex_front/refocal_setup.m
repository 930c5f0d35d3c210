function refocal_setup()
%REFOCAL_SETUP Add Refocal to the path, and in Octave compile its MEX file.
%   In Octave, run it again after moving to another release. It needs the package
%   octave-dev. MATLAB's MEX file comes ready built, and needs no compiler.
%
%   See also REFOCAL.DOCTOR.

folder = fileparts(mfilename('fullpath'));
if exist('OCTAVE_VERSION', 'builtin')
    % Octave mistakes refocal.reset for its own at each change of folder.
    warnings = warning('off', 'Octave:shadowed-function');
    restoreWarnings = onCleanup(@() warning(warnings));
    buildForOctave(folder);
end
addpath(folder);
rehash();
[~, build] = refocal.internal.call('build');
fprintf('Refocal''s MEX file is ready (%s). Try refocal.doctor.\n', build);
end

function buildForOctave(folder)
if ~exist(fullfile(folder, 'lib', 'librefocal.so'), 'file')
    error('refocal:setup', '%s has no librefocal. Run make, and then the refocal_setup in build/matlab.', folder);
end
% mkoctfile hands its arguments to a shell, so these hold no path of the user's.
previous = cd(folder);
restore = onCleanup(@() cd(previous));
sources = strcat('src/', {'arrays', 'gateway', 'gpu_arrays', 'streams', 'watcher'}, '.cpp');
options = [sources, {'-Iinclude', '-Llib', '-lrefocal', '-Wl,@src/linker_options', '-o', '+refocal/+internal/gateway'}];
clear('-functions', 'gateway', 'call');
% Before 8.4, Octave gives an interleaved result half of its memory.
if compare_versions(OCTAVE_VERSION, '8.4.0', '>=')
    options{end + 1} = '-R2018a';
end
[messages, status] = mkoctfile('--mex', options{:});
if status ~= 0
    error('refocal:setup', 'The MEX file did not compile. Is the package octave-dev installed?\n%s', messages);
end
% After a cd, Octave 10 reloads on every call a MEX file that it first loaded in the second of its making.
pause(1.1);
end
