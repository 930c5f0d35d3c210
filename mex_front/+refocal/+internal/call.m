function [result, text, seconds] = call(varargin)
%CALL Call the gateway, and raise its warnings and its error.
for i = find(cellfun('isclass', varargin, 'string'))
    varargin{i} = char(varargin{i});
end
try
    [result, text, warnings, failure, seconds] = refocal.internal.gateway(varargin{:});
catch cause
    error(explain(cause));
end
for i = 1:size(warnings, 2)
    warning(warnings{1, i}, 'refocal: %s', warnings{2, i});
end
if ~isempty(failure)
    if strcmp(varargin{1}, 'runFile')
        text = strrep(strrep(text, ' --force ', ' ''Force'' '), ' --resume ', ' ''Resume'' ');
    end
    error(failure, 'refocal: %s', text);
end
end

function failure = explain(cause)
% For what the host raises: it could not load the gateway, or allocate its result.
failure = struct('identifier', cause.identifier, 'message', cause.message);
if ~isempty(regexp(cause.message, 'CXXABI|GLIBCXX', 'once'))
    failure.identifier = 'refocal:setup';
    failure.message = [cause.message newline ...
        'This build needs a newer C++ library than MATLAB has. Install Refocal''s toolbox (.mltbx) in its place.'];
elseif isempty(cause.identifier) || ~isempty(regexpi(cause.identifier, 'invalidMEXFile', 'once'))
    failure.identifier = 'refocal:setup';
    failure.message = [cause.message newline ...
        'Install Refocal again, and keep its folders together. In Octave, then run refocal_setup.'];
elseif ~strncmp(cause.identifier, 'refocal:', 8)
    failure.identifier = 'refocal:failed';
end
end
