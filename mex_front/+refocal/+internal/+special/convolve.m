function [y, varargout] = convolve(x, steps)
%CONVOLVE Run the steps of REFOCAL.CONVOLVE, which also takes the empty arrays that CONVN takes.
if ~isempty(x) && ~any(cellfun('isempty', steps))
    [y, varargout{1:nargout - 1}] = refocal.internal.apply(x, steps);
    return
end
names = steps(1:2:end);
at = 2 * find(strcmpi(names, 'kernel'), 1, 'last');
isVoid = false;
if ~isempty(at)
    k = steps{at};
    isVoid = (isnumeric(k) || islogical(k)) && ~issparse(k) && (isempty(k) || isempty(x));
end
if isVoid
    steps{at} = ones(max(size(k), 1));
end
[y, varargout{1:nargout - 1}] = refocal.internal.apply(x, steps);

% The call has checked the arguments and chosen the class. The size is CONVN's, on which the hosts differ.
if isVoid && ~any(strcmpi(names, 'axes'))
    shape = lower(char(steps{2 * find(strcmpi(names, 'shape'), 1, 'last')}));
    y = zeros(size(convn(zeros(size(x), 'single'), zeros(size(k), 'single'), shape)), 'like', y);
elseif isVoid && isempty(k)
    error('refocal:input', 'refocal: an empty kernel has no axes');
end
end
