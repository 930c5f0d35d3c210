function usage(example)
%USAGE Refuse a call that lacks an argument.
error('refocal:input', 'refocal: an argument is missing; the call is %s', example);
end
