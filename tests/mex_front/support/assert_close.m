function assert_close(result, expected, class_name, context = '', tolerance = [])
% The size and the class are right, and the relative L2 error is within the tolerance: by default, that class's.
assert(isequal(size(result), size(expected)), '%s: %s, not %s', context, mat2str(size(result)), mat2str(size(expected)));
assert(isa(result, class_name), '%s: %s, not %s', context, class(result), class_name);
miss = norm(double(result(:)) - double(expected(:)));
if isempty(tolerance)
    tolerance = merge(strcmp(class_name, 'double'), 1e-12, 1e-5);
end
limit = tolerance * norm(double(expected(:)));
assert(miss <= limit, '%s: the error is %g, above %g', context, miss, limit);
end
