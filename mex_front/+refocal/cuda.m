function [y, varargout] = cuda(x, varargin)
%CUDA Stream an array through a CUDA kernel of your own.
%   [Y, REPORT] = REFOCAL.CUDA(X, FILE, ENTRY, NAME, VALUE) compiles the .cu file and runs its
%   __global__ function ENTRY on the GPU. It takes these, and the engine's settings:
%
%     Halo        how far the kernel reads: a number for the first two dimensions, or one each
%     Boundary    what lies beyond the edges, as for REFOCAL.CONVOLVE
%     Parameters  a struct of numbers, which the kernel finds in chunk.parameters
%
%   In the kernel, the last offset of point.in(...) runs along the first dimension.
%   docs/stages.md says how to write one.
%
%   Example, for a machine with a GPU:
%     frames = rand(64, 48, 10, 'single');
%     clean = refocal.cuda(frames, 'data/despeckle.cu', 'despeckle', ...
%         'Halo', 1, 'Parameters', struct('threshold', 0.5));
%
%   See also REFOCAL.MAP.

if nargin < 2
    refocal.internal.usage('refocal.cuda(x, file, entry)');
end
[y, varargout{1:nargout - 1}] = refocal.internal.apply(x, refocal.internal.stage('cuda', varargin));
end
