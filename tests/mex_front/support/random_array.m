function [x, working] = random_array(shape)
% Of any class. `working` is the class that results have.
x = randn(shape);
class_name = pick('double', 'double', 'single', 'single', 'int8', 'uint8', 'int16', 'uint16', 'int32', 'uint32', ...
    'int64', 'uint64', 'logical');
if strcmp(class_name, 'logical')
    x = x > 0;
elseif isinteger(zeros(1, class_name))
    x = cast(50 * x + 30, class_name);
else
    x = cast(x + pick(0, 1i) * randn(shape), class_name);
end
working = merge(any(strcmp(class_name, {'double', 'int32', 'uint32', 'int64', 'uint64'})), 'double', 'single');
end
