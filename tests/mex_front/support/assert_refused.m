function assert_refused(identifier, words, call)
try
    call();
catch failure
    assert(strcmp(failure.identifier, identifier) && ~isempty(strfind(failure.message, words)), ...
        '%s raised %s "%s"', func2str(call), failure.identifier, failure.message);
    return
end
error('%s raised nothing', func2str(call));
end
