function [y, varargout] = run(file, x, varargin)
%RUN Run a pipeline file on an array.
%   [Y, REPORT] = REFOCAL.RUN(FILE, X, NAME, VALUE) gives what the refocal command gives on
%   the same data. The engine's settings win over the file's. The file's last axis is the
%   first dimension of X, as with H5READ.
%
%   'Inputs', struct('dark', D) replaces an entry of the file's [inputs] by an array or by
%   another 'file.h5:/dataset'. If any stage has output = true, Y is a struct of the outputs.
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
