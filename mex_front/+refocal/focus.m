function [y, varargout] = focus(x, varargin)
%FOCUS Focus a batch of fields.
%   [Y, REPORT] = REFOCAL.FOCUS(X, 'angular-spectrum', NAME, VALUE) propagates each
%   X(:, :, i) to a parallel plane. It takes these in SI units, and the engine's settings:
%
%     Wavelength  in vacuum
%     Spacing     of the samples: a number, or one for each of the first two dimensions
%     Distance    negative goes back towards the source; a vector adds a third dimension
%     Index       the medium's refractive index (default 1)
%     Pad         'none' (the default), 'zero' or 'replicate'
%
%   Example:
%     holograms = rand(64, 64, 10, 'single');
%     fields = refocal.focus(holograms, 'angular-spectrum', ...
%         'Wavelength', 633e-9, 'Spacing', 6.9e-6, 'Distance', -0.029);
%
%   See also REFOCAL.PIPELINE.

if nargin < 2
    refocal.internal.usage('refocal.focus(x, method, ...)');
end
[y, varargout{1:nargout - 1}] = refocal.internal.apply(x, refocal.internal.stage('focus', varargin));
end
