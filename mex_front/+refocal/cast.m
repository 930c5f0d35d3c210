function [y, varargout] = cast(x, varargin)
%CAST Change an array's type, rounding and saturating as MATLAB does.
%   [Y, REPORT] = REFOCAL.CAST(X, TYPE) takes an integer class, 'single', 'double' or 'float16'.
%   A warning counts the values that saturate or become Inf, and the NaNs that become 0.
%   MATLAB has no float16, so its bits come as uint16.
%   Y = REFOCAL.CAST(BITS, TYPE, 'From', 'float16') reads such bits.
%
%   Example:
%     bits = refocal.cast(single([0.5 1 1000]), 'float16');
%     back = refocal.cast(bits, 'single', 'From', 'float16');
%
%   See also REFOCAL.PIPELINE, CAST.

if nargin < 2
    refocal.internal.usage('refocal.cast(x, type)');
end
[y, varargout{1:nargout - 1}] = refocal.internal.apply(x, refocal.internal.stage('cast', varargin));
end
