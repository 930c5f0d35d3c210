function [result, text, seconds] = call(varargin)
%CALL Call the gateway, and raise its warnings and its error.
for i = find(cellfun('isclass', varargin, 'string'))
    varargin{i} = char(varargin{i});
end
[result, text, warnings, failure, seconds] = refocal.internal.gateway(varargin{:});
for i = 1:size(warnings, 2)
    warning(warnings{1, i}, 'refocal: %s', warnings{2, i});
end
if ~isempty(failure)
    error(failure, 'refocal: %s', text);
end
end
