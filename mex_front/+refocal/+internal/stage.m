function steps = stage(type, given, leading, forms)
%STAGE A stage's steps for the gateway, from the arguments of its function or method.
%   The options in LEADING may come without their names, until an argument is a name. The form of
%   each is true if any text in its place is its value, false if it takes numbers, or else its words.
count = 0;
total = numel(given);
for i = 1:min(numel(leading), total)
    value = given{i};
    form = forms{i};
    isText = ischar(value) || isstring(value);
    if isText && any(strcmpi(value, leading))
        break
    elseif iscell(form)
        % Only pairs follow an optional word.
        if mod(total - i, 2) == 1 && ~(isText && any(strcmpi(value, form)))
            break
        end
    elseif isText && ~form && isempty(strfind(value, ':'))
        % Text in the place of numbers is a name, unless it is an address such as 'scan.h5:/rate'.
        break
    end
    count = i;
end
named = [leading(1:count); given(1:count)];
steps = [{':stage', type}, refocal.internal.pairs([named(:)', given(count + 1:end)])];
end
