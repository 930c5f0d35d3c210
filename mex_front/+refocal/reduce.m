function [y, varargout] = reduce(x, varargin)
%REDUCE Sum, average or project along some dimensions.
%   [Y, REPORT] = REFOCAL.REDUCE(X, OP, AXES) takes the 'sum', 'mean', 'max' or 'min' over those
%   dimensions, and removes them: the later ones move up.
%
%   Unlike in MAX and MIN, a NaN gives NaN, and complex input is refused.
%
%   Example:
%     projection = refocal.reduce(rand(64, 48, 10, 'single'), 'max', 3);
%
%   See also REFOCAL.DEMEAN, REFOCAL.SELECT.

if nargin < 3
    refocal.internal.usage('refocal.reduce(x, op, axes)');
end
[y, varargout{1:nargout - 1}] = refocal.internal.apply(x, refocal.internal.stage('reduce', varargin));
end
