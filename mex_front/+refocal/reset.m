function reset()
%RESET Free the streams, buffers and plans that Refocal keeps between calls.
%   REFOCAL.RESET() leaves pipelines and gpuArrays as they are. The next call sets up again.
%
%   Example:
%     refocal.reset();

refocal.internal.call('reset');
end
