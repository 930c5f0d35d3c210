function [folder, remover] = temporary_folder()
% Its name has a space, an accent and a shell's quote. It lasts as long as `remover`.
folder = [tempname() ' é''$x'];
mkdir(folder);
confirm_recursive_rmdir(false);
remover = onCleanup(@() rmdir(folder, 's'));
end
