% Run in the build folder, this fills octave/ with links to the package in matlab/.
%
% Octave warns, at each change of folder, that a package's fft.m shadows the built-in fft, which it does not. It keeps
% quiet if the function lies in a folder @fft. MATLAB takes only a class there, so it cannot share this layout.

confirm_recursive_rmdir(false);
if isfolder('octave')
    rmdir('octave', 's');
end
mkdir('octave/+refocal');
for entry = setdiff(readdir('matlab/+refocal'), {'.', '..'})'
    [~, name, extension] = fileparts(entry{1});
    link = ['octave/+refocal/' entry{1}];
    target = ['../../matlab/+refocal/' entry{1}];
    if strcmp(extension, '.m') && exist(name, 'builtin')
        mkdir(['octave/+refocal/@' name]);
        link = ['octave/+refocal/@' name '/' entry{1}];
        target = ['../' target];
    end
    [status, message] = symlink(target, link);
    assert(status == 0, 'cannot link %s: %s', link, message);
end
