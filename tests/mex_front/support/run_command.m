function run_command(varargin)
% Runs the refocal command that lies beside the package under test. It must succeed.
[status, output] = run_program(fullfile(package_folder(), '..', 'bin', 'refocal'), varargin{:});
assert(status == 0, '%s', output);
end
