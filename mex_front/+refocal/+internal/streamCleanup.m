function cleanup = streamCleanup(number)
%STREAMCLEANUP An object that frees a stream when it is cleared. Made here, it holds no reference to its owner.
cleanup = onCleanup(@() refocal.internal.call('streamFree', number));
end
