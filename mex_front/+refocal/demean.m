function [y, varargout] = demean(x, varargin)
%DEMEAN Subtract the mean along some dimensions.
%   Y = REFOCAL.DEMEAN(X) is X - MEAN(X): it removes the offset of each column, or of a row.
%   [Y, REPORT] = REFOCAL.DEMEAN(X, AXES) takes the mean over those dimensions. Across traces or
%   frames, that removes a background which does not move.
%
%   Example:
%     moving = refocal.demean(rand(64, 48, 10, 'single'), 3);
%
%   See also REFOCAL.REDUCE, MEAN.

if nargin < 1
    refocal.internal.usage('refocal.demean(x, axes)');
end
[y, varargout{1:nargout - 1}] = refocal.internal.apply(x, refocal.internal.stage('demean', varargin));
end
