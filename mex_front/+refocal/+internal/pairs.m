function list = pairs(list)
%PAIRS Check name-value pairs, and flatten their values.
%   A struct becomes its fields under dotted names, a row of cells its items, and a pipeline its steps.
if mod(numel(list), 2) == 1
    error('refocal:input', 'refocal: options come in pairs of a name and a value');
end
values = list(2:2:end);
isNested = cellfun('isclass', values, 'struct') | cellfun('isclass', values, 'cell') | ...
    cellfun('isclass', values, 'refocal.Pipeline');
nested = find(isNested);
for i = 2 * nested(end:-1:1)
    [name, value] = list{i - 1:i};
    isNamed = ischar(name) || isstring(name);
    if isstruct(value)
        if ~isNamed || ~isscalar(value)
            error('refocal:class', 'refocal: a struct must be 1-by-1, and follow an option''s name');
        end
        steps = under(name, fieldnames(value), struct2cell(value));
    elseif ~iscell(value)
        steps = [{':body', name}, value.steps, {':end', ''}];
    elseif isNamed && isvector(value) && any(cellfun(@isText, value))
        steps = under(name, arrayfun(@num2str, (0:numel(value) - 1)', 'UniformOutput', false), value(:));
    else
        % The gateway says that it takes no such cell.
        continue
    end
    list = [list(1:i - 2), steps, list(i + 1:end)];
end
end

function steps = under(name, keys, values)
fields = [strcat([char(name) '.'], keys), values]';
steps = refocal.internal.pairs(reshape(fields, 1, []));
end

function yes = isText(value)
yes = ischar(value) || isstring(value);
end
