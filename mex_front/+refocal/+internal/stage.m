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
    case 'repeat'
        leading = {'count', 'body'};
    case 'select'
        leading = {'index'};
    case 'rescale'
        leading = repmat({'to'}, 1, mod(numel(given), 2));
    case 'reduce'
        leading = {'op', 'axes'};
        if numel(given) > 1 && isText(given{2})
            leading = {'op'};
        end
    case {'fft', 'demean'}
        leading = untilText({'axes'}, given);
    case 'transpose'
        leading = untilText({'order'}, given);
    case 'complex'
        leading = untilText({'axis'}, given);
    case 'bandpass'
        leading = untilText({'band', 'sample_rate'}, given);
    case 'demodulate'
        leading = untilText({'radius'}, given);
end

% The leading options come without their names, until one is named.
count = 0;
while count < min(numel(leading), numel(given)) && ~isOneOf(given{count + 1}, leading)
    count = count + 1;
end
named = [leading(1:count); given(1:count)];
steps = [{':stage', type}, refocal.internal.pairs([named(:)', given(count + 1:end)])];
end

function names = untilText(names, given)
% These options take numbers, so text in the place of one is the first name of a pair.
count = 0;
while count < min(numel(names), numel(given)) && ~isText(given{count + 1})
    count = count + 1;
end
names = names(1:count);
end

function found = isOneOf(value, names)
found = isText(value) && any(strcmpi(char(value), names));
end

function found = isText(value)
found = ischar(value) || isstring(value);
end
