function [y, varargout] = gaussian(x, varargin)
%GAUSSIAN Smooth images or a volume, as IMGAUSSFILT and IMGAUSSFILT3 do.
%   Y = REFOCAL.GAUSSIAN(X, SIGMA) smooths each image X(:, :, i). SIGMA is the Gaussian's
%   standard deviation in samples, and defaults to 0.5. Give two values to smooth the first two
%   dimensions differently, or three to smooth a volume. A zero leaves its dimension as it is.
%   [Y, REPORT] = REFOCAL.GAUSSIAN(..., NAME, VALUE) takes REFOCAL.CONVOLVE's options, and these:
%
%     FilterSize  The kernel's size in samples. The default is 2 * ceil(2 * SIGMA) + 1
%     Padding     What lies beyond the edges: 'replicate' (the default), 'circular',
%                 'symmetric' or 0
%
%   Integers keep their class. Those of more than 16 bits are smoothed in double precision.
%
%   Example:
%     smooth = refocal.gaussian(rand(32, 32, 32, 'single'), [1 1 2]);
%
%   See also REFOCAL.CONVOLVE.

if nargin < 1
    refocal.internal.usage('refocal.gaussian(x, sigma)');
end
% Text in the place of sigma is an option's name, unless it is an address such as 'scan.h5:/sigma'.
if isempty(varargin) || ((ischar(varargin{1}) || isstring(varargin{1})) && isempty(strfind(varargin{1}, ':')))
    varargin = [{0.5}, varargin];
end
options = refocal.internal.pairs(varargin(2:end));
for i = 1:2:numel(options)
    if any(strcmpi(options{i}, {'FilterSize', 'filter_size'}))
        options{i} = 'kernel.size';
    elseif strcmpi(options{i}, 'Padding')
        options{i} = 'boundary';
        if isequal(options{i + 1}, 0)
            options{i + 1} = 'zero';
        end
    end
end
steps = [{':stage', 'convolve'}, refocal.internal.pairs({'kernel.gaussian', varargin{1}, 'boundary', 'replicate'})];
if isinteger(x)
    type = class(x);
    if isa(x, 'gpuArray')
        type = classUnderlying(x);
    end
    options = [options, {':stage', 'cast', 'to', type}];
end
steps = [steps, options];
[y, varargout{1:nargout - 1}] = refocal.internal.apply(x, steps);
end
