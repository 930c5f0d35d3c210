function [y, varargout] = complex(x, varargin)
%COMPLEX Join real and imaginary parts that lie along a dimension of length 2.
%   Y = REFOCAL.COMPLEX(X) takes them from the first dimension whose size is not 1, and removes it.
%   Y = REFOCAL.COMPLEX(X, AXIS) takes them from that dimension.
%   [Y, REPORT] = REFOCAL.COMPLEX(..., 'Conjugate', true) negates the imaginary part.
%
%   Example:
%     samples = randi([-2048 2047], 2, 512, 16, 'int16');
%     traces = refocal.complex(samples);
%
%   See also REFOCAL.DEMODULATE, COMPLEX.

if nargin < 1
    refocal.internal.usage('refocal.complex(x, axis)');
end
[y, varargout{1:nargout - 1}] = refocal.internal.apply(x, refocal.internal.stage('complex', varargin));
end
