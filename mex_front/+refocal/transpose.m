function [y, varargout] = transpose(x, varargin)
%TRANSPOSE Reorder dimensions.
%   Y = REFOCAL.TRANSPOSE(X) swaps the first two dimensions, and does not conjugate.
%   [Y, REPORT] = REFOCAL.TRANSPOSE(X, ORDER) is PERMUTE(X, ORDER). Dimensions that ORDER leaves
%   out follow in their old order.
%
%   Example:
%     timeFirst = refocal.transpose(rand(16, 12, 256, 'single'), 3);
%
%   See also REFOCAL.SELECT, PERMUTE.

if nargin < 1
    refocal.internal.usage('refocal.transpose(x, order)');
end
[y, varargout{1:nargout - 1}] = refocal.internal.apply(x, refocal.internal.stage('transpose', varargin));
end
