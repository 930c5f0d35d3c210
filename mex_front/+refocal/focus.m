function [y, varargout] = focus(x, varargin)
%FOCUS Focus holograms, or ultrasound or radar traces.
%   [Y, REPORT] = REFOCAL.FOCUS(X, METHOD, NAME, VALUE) takes the method's options in SI units,
%   and the engine's settings. Y is complex. Further dimensions of X are a batch. REPORT.x,
%   REPORT.y and REPORT.z hold Y's coordinates, and REPORT.axes(d) describes its dimension d.
%
%   'angular-spectrum' propagates fields X(x, y) to a parallel plane.
%
%     Wavelength  in vacuum
%     Spacing     of the samples: a number, or [dx dy]
%     Distance    negative goes back towards the source; a vector adds a third dimension;
%                 'auto' focuses each frame, and gives REPORT.distance, with the
%                 REPORT.scores of its scan at REPORT.score_distances
%     Index       the medium's refractive index (default 1)
%     Pad         what lies round the frame: 'auto' (the default) is a uniform background at
%                 the level of its border; or 'none', 'zero' or 'replicate'
%     BandLimit   true drops waves that would wrap round, which none do if Pad is 'auto'
%     Search      [from to]: the distances that 'auto' tries
%     Metric      its score of the amplitude: 'edges' (the default), 'gradient' (the
%                 default if Goal is 'min') or 'tamura'
%     Goal        'max' (the default), or 'min' for phase objects
%     ROI         [firstX lastX; firstY lastY]: the subscripts that are scored
%
%   Example:
%     holograms = rand(64, 64, 10, 'single');
%     fields = refocal.focus(holograms, 'angular-spectrum', ...
%         'Wavelength', 633e-9, 'Spacing', 6.9e-6, 'Distance', -0.029);
%
%   'stolt' migrates pulse-echo traces on a regular line, X(t, x), or plane, X(t, x, y). Depth
%   replaces time.
%
%     SampleRate  in hertz
%     StartTime   of the first sample, after the pulse (default 0)
%     Band        [low high] (default: all that the samples hold)
%     Taper       the width of each of the band's slopes (default: an eighth of the band)
%     Carrier     complex X is I/Q round this frequency
%     Demean      subtracts each real trace's mean, so that an offset makes no echo (default true)
%     Spacing     dx for a line, [dx dy] for a plane
%     Speed       one, or one for each flat layer
%     Thickness   of each layer but the last
%     Z           evenly spaced depths (default: each sample's, at the first speed)
%     Pad         widens the scan by this factor meanwhile (default 'auto': as far as echoes migrate)
%
%   Example:
%     [depths, report] = refocal.focus(randn(256, 32, 'single'), 'stolt', ...
%         'SampleRate', 12.5e6, 'Band', [1e6 4e6], 'Spacing', 1e-3, 'Speed', 1480);
%
%   'backproject' sums traces X(t, traces...) of any geometry into Y(z, x, y). It takes Speed,
%   the options above from SampleRate to Demean, and these:
%
%     Rx              receivers' positions: 3-by-N or N-by-3 for X(t, N)
%     Tx              sources' positions (default: Rx); 3-by-1-by-M for X(t, N, M)
%     TxDirection     instead: unit vectors of plane waves that cross the origin at time 0
%     TxDelay         added to a trace's time of flight (default 0)
%     ReferenceRange  the range that a trace's delays are relative to (default 0)
%     Weights         default 1
%     X, Y, Z         the grid's vectors; a single number (default 0) gives no dimension
%     Points          instead of a grid: 3-by-P or P-by-3
%     FNumber         depth over aperture, for receivers that face +z (default: no limit)
%     TxFNumber       the same for Tx, or 0 (default: FNumber if every source lies at a receiver)
%     Frequency       [first last], if the columns hold frequency samples and not time
%
%   The geometry expands over the traces' dimensions. For X(t, N, M), TxDelay, ReferenceRange and
%   Weights are each a number, N-by-1, 1-by-M or N-by-M. REPORT.summed_axes and REPORT.batch_axes
%   say how the dimensions of X were read.
%
%   Example:
%     elements = [linspace(-5e-3, 5e-3, 32); zeros(2, 32)];
%     angles = reshape([-0.1 0 0.1], 1, 1, 3);
%     picture = refocal.focus(randn(512, 32, 3, 'single'), 'backproject', 'SampleRate', 20e6, ...
%         'Speed', 1540, 'Rx', elements, 'TxDirection', [sin(angles); 0 * angles; cos(angles)], ...
%         'X', linspace(-5e-3, 5e-3, 41), 'Z', linspace(5e-3, 15e-3, 81));
%
%   See also REFOCAL.PIPELINE, REFOCAL.DEMODULATE, REFOCAL.RESCALE.

if nargin < 2
    refocal.internal.usage('refocal.focus(x, method, ...)');
end
[y, varargout{1:nargout - 1}] = refocal.internal.apply(x, refocal.internal.stage('focus', varargin));
end
