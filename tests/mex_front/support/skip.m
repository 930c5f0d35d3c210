function skip(reason)
% Ends a test as skipped. With no reason, nothing is printed.
error('test:skip', '%s', merge(isempty(reason), '-', reason));
end
