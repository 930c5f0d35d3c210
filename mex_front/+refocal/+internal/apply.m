function [y, report] = apply(x, steps)
%APPLY Run a pipeline's steps on an array.
[y, json, seconds] = refocal.internal.call('run', x, steps{:});
if nargout > 1
    report = refocal.internal.decodeReport(json);
    report.gateway_seconds = seconds;
end
end
