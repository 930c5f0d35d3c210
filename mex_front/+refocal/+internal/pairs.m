function list = pairs(list)
%PAIRS Check name-value pairs, and replace each struct by its fields under dotted names.
if mod(numel(list), 2) == 1
    error('refocal:input', 'refocal: options come in pairs of a name and a value');
end
for i = fliplr(2 * find(cellfun('isclass', list(2:2:end), 'struct')))
    [name, value] = list{i - 1:i};
    if ~(ischar(name) || isstring(name)) || ~isscalar(value)
        error('refocal:class', 'refocal: a struct must be 1-by-1, and follow an option''s name');
    end
    fields = [strcat([char(name) '.'], fieldnames(value)), struct2cell(value)]';
    list = [list(1:i - 2), refocal.internal.pairs(reshape(fields, 1, [])), list(i + 1:end)];
end
end
