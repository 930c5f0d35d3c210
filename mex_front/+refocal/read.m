function x = read(dataset)
%READ Read an array from a file of any format that Refocal knows.
%   X = REFOCAL.READ('file.h5:/dataset') reads it with its axes reversed, as H5READ does.
%   X = REFOCAL.READ('file.h5') reads /data, or else the file's only array.
%   The file may also be a MAT, .npy or TIFF file, or any other that the manual lists.
%
%   X has the stored class, but float16 becomes single. In Octave, complex integers become
%   single, or double if they are wider than 16 bits.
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
