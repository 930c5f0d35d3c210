function report = decodeReport(json)
%DECODEREPORT Turn a run's JSON into a struct, with sizes and dimensions in MATLAB's order.
report = jsondecode(json);
report.shape = toSize(report.shape);
if isempty(report.warnings)
    report.warnings = {};
end
% Octave's ISFIELD copies the struct, which is a large part of a small call, so it is called once.
has = isfield(report, {'summed_axes', 'reading_shapes', 'axes', 'graph', 'outputs'});
if ~any(has)
    return
end
has = num2cell(has);
[hasSums, hasReadings, hasAxes, hasGraph, hasOutputs] = has{:};
if hasSums
    % The samples' axis is the last one, and in neither list.
    count = numel(report.batch_axes) + numel(report.summed_axes) + 1;
    report.batch_axes = count - reversed(report.batch_axes);
    report.summed_axes = count - reversed(report.summed_axes);
end
if hasReadings
    report = convertReadings(report);
end
if hasAxes
    report = convertAxes(report);
end
if hasOutputs
    report.outputs = convertOutputs(report.outputs);
end
if hasGraph
    for i = 1:numel(report.graph)
        report.graph(i).shape = toSize(report.graph(i).shape);
    end
end
end

function report = convertReadings(report)
for name = fieldnames(report.reading_shapes)'
    values = report.(name{1});
    shape = report.reading_shapes.(name{1});
    if strncmp(name{1}, 'carrier', 7)
        % It has an entry for each of Axes, which a file lists the other way round.
        values = reversed(values);
    elseif isempty(values) || any(shape == 0)
        % A lone NaN comes as null, and a batch of no frames as empty lists.
        values = NaN(toSize(shape));
    else
        values = reshape(permute(values, ndims(values):-1:1), toSize(shape));
    end
    report.(name{1}) = values;
end
report = rmfield(report, 'reading_shapes');
end

function named = convertOutputs(list)
named = struct();
for i = 1:numel(list)
    output = rmfield(list(i), 'name');
    output.shape = toSize(output.shape);
    if ~isempty(output.axes)
        output = convertAxes(output);
    end
    name = list(i).name;
    if isempty(name)
        name = 'data';
    end
    named.(name) = output;
end
end

function report = convertAxes(report)
list = reversed(report.axes);
list(end + 1:numel(report.shape)) = struct('name', '', 'unit', '', 'coordinates', []);
for d = 1:numel(list)
    list(d).coordinates = reshape(list(d).coordinates, 1, []);
    name = list(d).name;
    if any(strcmp(name, {'x', 'y', 'z', 'distance'})) && ~isfield(report, name)
        report.(name) = list(d).coordinates;
    end
end
report.axes = list;
end

function extents = toSize(shape)
extents = [reshape(shape(end:-1:1), 1, []), ones(1, 2 - numel(shape))];
end

function row = reversed(list)
row = reshape(list(end:-1:1), 1, []);
end
