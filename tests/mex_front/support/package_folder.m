function folder = package_folder()
% The one under test. It lies in the build folder.
folder = fileparts(which('refocal_setup'));
end
