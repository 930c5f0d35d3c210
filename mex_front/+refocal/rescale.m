function [y, varargout] = rescale(x, varargin)
%RESCALE Map values or magnitudes to 0 to 1, or to the whole of an integer class.
%   Y = REFOCAL.RESCALE(X) maps the extremes of each X(:, :, i) to 0 and 1. Complex X gives its
%   magnitude.
%   Y = REFOCAL.RESCALE(X, TYPE) gives that class, and fills an integer one.
%   [Y, REPORT] = REFOCAL.RESCALE(..., NAME, VALUE) takes these, and the engine's settings:
%
%     Range  [low high], in place of the extremes; what lies beyond is clipped
%     dB     keeps this many decibels below high, on a logarithmic scale; low is then unused
%     Per    'frame' (the default) or 'all': what the extremes are taken of
%     Axes   the dimensions of a frame (default [1 2])
%
%   Example:
%     pictures = refocal.rescale(randn(64, 48, 10, 'single'), 'uint8', 'dB', 50);
%
%   See also REFOCAL.CAST, RESCALE.

if nargin < 1
    refocal.internal.usage('refocal.rescale(x, type)');
end
[y, varargout{1:nargout - 1}] = refocal.internal.apply(x, refocal.internal.stage('rescale', varargin));
end
