function report = decodeReport(json)
%DECODEREPORT Turn a run's JSON into a struct, with the result's size in MATLAB's order.
report = jsondecode(json);
report.shape = [fliplr(reshape(report.shape, 1, [])), ones(1, 2 - numel(report.shape))];
if isempty(report.warnings)
    report.warnings = {};
end
end
