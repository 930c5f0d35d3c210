function [y, varargout] = demodulate(x, varargin)
%DEMODULATE Shift a carrier to frequency 0, and keep what lies near it.
%   Y = REFOCAL.DEMODULATE(X, RADIUS) keeps the frequencies within RADIUS of the carrier, in each
%   X(:, :, i). All frequencies are in cycles a sample.
%   [Y, REPORT] = REFOCAL.DEMODULATE(..., NAME, VALUE) takes these, and the engine's settings:
%
%     Axes      one to three dimensions (default [1 2]); 1 turns RF traces into I/Q
%     Carrier   a frequency for each of Axes, or 'auto' (the default)
%     Taper     the width of the slope inside RADIUS (default: a quarter of it)
%     Boundary  how the carrier's envelope goes on beyond the edges: 'symmetric' (the default),
%               'reflect', 'replicate', 'zero' or 'circular'
%
%   'auto' takes the first frame's strongest peak beyond RADIUS that is positive along the last
%   of Axes, and gives it as REPORT.carrier.
%
%   Example:
%     [x, y] = ndgrid(0:63, 0:47);
%     hologram = 1 + cos(2 * pi * (x / 8 + y / 4));
%     [field, report] = refocal.demodulate(hologram, 0.1);
%
%   See also REFOCAL.FOCUS, REFOCAL.BANDPASS.

if nargin < 2
    refocal.internal.usage('refocal.demodulate(x, radius)');
end
[y, varargout{1:nargout - 1}] = refocal.internal.apply(x, refocal.internal.stage('demodulate', varargin));
end
