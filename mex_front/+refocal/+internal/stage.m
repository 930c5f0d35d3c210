function steps = stage(type, given)
%STAGE A stage's steps for the gateway, from the arguments of its function or method.
switch type
    case 'convolve'
        leading = {'kernel'};
        if numel(given) > 1 && (mod(numel(given), 2) == 0 || isOneOf(given{2}, {'full', 'same', 'valid'}))
            leading{2} = 'shape';
        end
    case 'focus'
        leading = {'method'};
    case 'map'
        leading = {'expr'};
    case 'cast'
        leading = {'to'};
    case 'cuda'
        leading = {'source', 'entry'};
end

% The leading options come without their names, until one is named.
count = 0;
while count < min(numel(leading), numel(given)) && ~isOneOf(given{count + 1}, leading)
    count = count + 1;
end
named = [leading(1:count); given(1:count)];
steps = [{':stage', type}, refocal.internal.pairs([named(:)', given(count + 1:end)])];
end

function found = isOneOf(value, names)
found = (ischar(value) || isstring(value)) && any(strcmpi(char(value), names));
end
