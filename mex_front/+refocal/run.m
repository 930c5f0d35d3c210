function [y, varargout] = run(file, x, varargin)
%RUN Run a pipeline file on an array.
%   [Y, REPORT] = REFOCAL.RUN(FILE, X, NAME, VALUE) gives the same result as the refocal command
%   gives on the same data. Settings that you give here, such as 'Streams', replace those in the
%   file. What the file calls the last axis is the first dimension of X, as with H5READ.
%
%   'Inputs', struct('dark', D) replaces the entry dark of the file's [inputs]. D is an array, or
%   the name of one in a file, such as 'scan.h5:/dark'. If any stage has output = true, Y is a
%   struct with a field for each output.
%
%   Example:
%     fields = refocal.run('data/hologram.toml', rand(64, 64, 10, 'single'), 'Streams', 4);
%
%   See also REFOCAL.PIPELINE, REFOCAL.READ.

if nargin < 2
    refocal.internal.usage('refocal.run(file, x)');
end
[y, varargout{1:nargout - 1}] = refocal.internal.apply(x, [{':load', file}, refocal.internal.pairs(varargin)]);
end
