function [y, varargout] = select(x, varargin)
%SELECT Crop, decimate, reverse or pick a channel.
%   [Y, REPORT] = REFOCAL.SELECT(X, INDEX) takes subscripts as text, one a dimension. Each is a
%   colon, a position, FIRST:LAST or FIRST:STEP:LAST. A position is a number, end or end-N.
%
%   Further dimensions are kept whole. One subscript runs along a vector, be it a row or a column.
%   A range that is too long is cut short, with a warning. No value is rounded: Y is single or double
%   where that holds every value of X's class, and 64-bit integers keep their class.
%
%   Example:
%     halved = refocal.select(rand(64, 48, 10, 'single'), '(:, 1:2:end)');
%
%   See also REFOCAL.TRANSPOSE, REFOCAL.REDUCE.

if nargin < 2
    refocal.internal.usage('refocal.select(x, ''(:, 1:2:end)'')');
end
[y, varargout{1:nargout - 1}] = refocal.internal.apply(x, refocal.internal.stage('select', varargin));
end
