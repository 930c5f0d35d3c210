function [y, varargout] = bandpass(x, varargin)
%BANDPASS Filter each column by its DFT, or make it analytic.
%   Y = REFOCAL.BANDPASS(X, [LOW HIGH], SAMPLERATE) keeps that band, in hertz, with no delay.
%   [Y, REPORT] = REFOCAL.BANDPASS(..., NAME, VALUE) takes these, and the engine's settings:
%
%     Axis      the dimension to filter (default: the first whose size is not 1)
%     Taper     the width of each of the band's slopes (default: an eighth of the band)
%     Analytic  true drops negative frequencies, as HILBERT does; it needs no band
%     Boundary  what lies beyond a column's ends: 'symmetric' (the default), 'reflect',
%               'replicate', 'zero' or 'circular'. With no band it is circular, as HILBERT is
%
%   Example:
%     traces = randn(512, 16, 'single');
%     envelopes = abs(refocal.bandpass(traces, [2e6 8e6], 25e6, 'Analytic', true));
%
%   See also REFOCAL.DEMODULATE, REFOCAL.FFT.

if nargin < 2
    refocal.internal.usage('refocal.bandpass(x, band, sampleRate)');
end
[y, varargout{1:nargout - 1}] = refocal.internal.apply(x, refocal.internal.stage('bandpass', varargin));
end
