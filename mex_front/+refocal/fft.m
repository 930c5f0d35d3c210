function [y, varargout] = fft(x, varargin)
%FFT The discrete Fourier transform along any dimensions.
%   Y = REFOCAL.FFT(X) is FFT(X): it works along the first dimension whose size is not 1.
%   Y = REFOCAL.FFT(X, AXES) transforms along those dimensions: [1 2] is FFT2.
%   [Y, REPORT] = REFOCAL.FFT(..., NAME, VALUE) takes these, and the engine's settings:
%
%     Inverse  true is IFFT
%     Shift    true has frequency 0 in the middle of the spectrum, as FFTSHIFT does
%
%   Example:
%     spectra = refocal.fft(rand(64, 48, 10, 'single'), [1 2], 'Shift', true);
%     frames = refocal.fft(spectra, [1 2], 'Shift', true, 'Inverse', true);
%
%   See also REFOCAL.BANDPASS, FFT, FFTSHIFT.

if nargin < 1
    refocal.internal.usage('refocal.fft(x, axes)');
end
[y, varargout{1:nargout - 1}] = refocal.internal.apply(x, refocal.internal.stage('fft', varargin));
end
