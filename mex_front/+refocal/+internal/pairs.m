function list = pairs(list)
%PAIRS Check name-value pairs. Replace each struct by its fields under dotted names, and each pipeline by its steps.
if mod(numel(list), 2) == 1
    error('refocal:input', 'refocal: options come in pairs of a name and a value');
end
values = list(2:2:end);
for i = fliplr(2 * find(cellfun('isclass', values, 'struct') | cellfun('isclass', values, 'refocal.Pipeline')))
    [name, value] = list{i - 1:i};
    if ~isstruct(value)
        list = [list(1:i - 2), {':body', name}, value.steps, {':end', ''}, list(i + 1:end)];
        continue
    end
    if ~(ischar(name) || isstring(name)) || ~isscalar(value)
        error('refocal:class', 'refocal: a struct must be 1-by-1, and follow an option''s name');
    end
    fields = [strcat([char(name) '.'], fieldnames(value)), struct2cell(value)]';
    list = [list(1:i - 2), refocal.internal.pairs(reshape(fields, 1, [])), list(i + 1:end)];
end
end
