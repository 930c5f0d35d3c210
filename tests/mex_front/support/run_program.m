function [status, output] = run_program(varargin)
quoted = cellfun(@(word) ['''' strrep(word, '''', '''\''''') ''' '], varargin, 'Uniform', false);
[status, output] = system([quoted{:} '2>&1']);
end
