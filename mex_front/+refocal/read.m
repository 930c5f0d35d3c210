function x = read(dataset)
%READ Read an array from a file of any format that Refocal knows.
%   X = REFOCAL.READ(FILE) reads the data in an HDF5, MAT, TIFF or .npy file, or in any other
%   that the manual lists. If the file holds several arrays, name the one that you want, as in
%   REFOCAL.READ('scan.h5:/traces'). As with H5READ, the file's last axis becomes dimension 1.
%
%   X has the class that is stored, except that float16 becomes single. Octave has no complex
%   integers, so there they become single, or double if they have more than 16 bits.
%
%   See also REFOCAL.PIPELINE.

if nargin < 1
    refocal.internal.usage('refocal.read(''file.h5:/dataset'')');
end
[x, json] = refocal.internal.call('read', dataset);
isHalf = ~isempty(strfind(json, 'float16')); %#ok<STREMP>
if iscell(x)
    x = complex(toFloat(x{1}, isHalf), toFloat(x{2}, isHalf));
elseif isHalf
    x = toFloat(x, isHalf);
end
end

function x = toFloat(x, isHalf)
if isHalf
    x = refocal.cast(x, 'single', 'From', 'float16', 'Device', 'cpu');
elseif intmax(class(x)) > intmax('uint16')
    x = double(x);
else
    x = single(x);
end
end
