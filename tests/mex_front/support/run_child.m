function output = run_child(script, device, expected = 0)
% Runs a script of children/ in an Octave of its own, which must exit cleanly.
here = fileparts(mfilename('fullpath'));
[status, output] = run_program(fullfile(OCTAVE_HOME, 'bin', 'octave-cli'), '--norc', '--no-history', ...
    '--path', here, '--path', package_folder(), fullfile(here, '..', 'children', script), device);
assert(status == expected && ~isempty(strfind(output, 'The child is done')), 'status %d:\n%s', status, output);
end
