function reset()
%RESET Free the memory that Refocal keeps between calls, on the GPU too.
%   REFOCAL.RESET() does not affect your pipelines or gpuArrays. The next call takes a little
%   longer, because it sets up again.
%
%   Example:
%     refocal.reset();

refocal.internal.call('reset');
end
