function [y, varargout] = convolve(x, k, varargin)
%CONVOLVE Convolve an array with a kernel of one to three dimensions.
%   Y = REFOCAL.CONVOLVE(X, K) is CONVN(X, K). Further dimensions of X are a batch.
%   Y = REFOCAL.CONVOLVE(X, K, SHAPE) takes 'full' (the default), 'same' or 'valid'.
%   [Y, REPORT] = REFOCAL.CONVOLVE(..., NAME, VALUE) takes these, and the engine's settings:
%
%     Boundary    'zero' (the default), 'replicate', 'symmetric', 'reflect' or 'circular'
%     Correlate   true flips and conjugates K: a matched filter
%     Axes        the dimension of X for each dimension of K
%     Method      'auto' (the default), 'direct', 'separable' or 'fft'
%
%   K may also be 'file.h5:/dataset', or a struct such as struct('gaussian', 1.5, 'size', 7).
%   Y is double if X is double or has integers of 32 or 64 bits, and otherwise single.
%
%   Example:
%     frames = rand(64, 48, 10, 'single');
%     edges = refocal.convolve(frames, [1 0 -1; 2 0 -2; 1 0 -1], 'same', 'Boundary', 'replicate');
%
%   See also REFOCAL.GAUSSIAN, REFOCAL.PIPELINE, CONVN.

if nargin < 2
    refocal.internal.usage('refocal.convolve(x, k)');
end
isVoid = (isnumeric(k) || islogical(k)) && ~issparse(k) && (isempty(k) || isempty(x));
if isVoid
    kernelSize = size(k);
    k = ones(max(kernelSize, 1));
end
steps = refocal.internal.stage('convolve', [{k}, varargin]);
steps = [steps(1:2), {'shape', 'full'}, steps(3:end)];
[y, varargout{1:nargout - 1}] = refocal.internal.apply(x, steps);

% The call has checked the arguments and chosen the class. The size is CONVN's, on which the hosts differ.
if isVoid && ~any(strcmpi(steps(1:2:end), 'axes'))
    shape = lower(char(steps{2 * find(strcmpi(steps(1:2:end), 'shape'), 1, 'last')}));
    y = zeros(size(convn(zeros(size(x), 'single'), zeros(kernelSize, 'single'), shape)), 'like', y);
elseif isVoid && any(kernelSize == 0)
    error('refocal:input', 'refocal: an empty kernel has no axes');
end
end
