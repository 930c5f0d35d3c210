function tests = element_wise()
tests = localfunctions();
end

function text = random_expression(depth)
% Without parentheses round operators, so that precedence decides. Leaves are near 1, which keeps it well conditioned.
if depth == 0
    text = pick('x', 'b', 'x', 'b', '2', '.5', '1.25e0', 'pi');
elseif rand() < 0.3
    text = [pick('abs', 'real', 'conj', 'sin', '-', '') '(' random_expression(depth - 1) ')' pick('', '.^2', '.^-1')];
elseif rand() < 0.15
    text = [pick('min', 'max') '(' random_expression(depth - 1) ', ' random_expression(depth - 1) ')'];
else
    text = [random_expression(depth - 1) pick(' + ', ' - ', '.*', ' ./ ', '.\', ' + - ') random_expression(depth - 1)];
end
end

function test_map_is_eval(device)
for trial = 1:200
    x = 1 + rand(7, 5, 2) + pick(0, 0.3i) * rand(7, 5, 2);
    b = 1 + rand(pick([7 5 2], [7 1], [1 5], [1 1 2], [1 1]));
    text = ['x + b .* (' random_expression(randi(3)) ')'];
    expected = eval(text);
    if all(isfinite(expected(:)))
        assert_close(refocal.map(text, x, 'b', b, 'Device', device, 'Chunk', 100), expected, 'double', text);
    end
end
end

function test_map_compares_and_counts_from_one(device)
x = randn(4, 6);
assert(refocal.map('x > 0 | ~x < -1 & x ~= 2', x, 'Device', device), double(x > 0 | ~x < -1 & x ~= 2));
assert(refocal.map('index(1) + 10 * index(2) + index(3)', x, 'Device', device), (1:4)' + 10 * (1:6) + 1);
assert(refocal.map('x + b', (1:3)', 'Inputs', struct('b', [10 20]), 'Device', device), (1:3)' + [10 20]);
assert(refocal.map('x + b', zeros(0, 3), 'b', 1:3, 'Device', device), zeros(0, 3));
assert(refocal.map('x + b', 1, 'b', [NaN, Inf], 'Device', device), [NaN, Inf]);
end

function test_map_has_octaves_functions(device)
x = [-2.5 -0.3 0 0.3; 0.5 1.7 2 9];
for text = {'round(x) + floor(x) .* ceil(x)', 'mod(x, 0.1) + mod(x, -2)', 'atan2(x, 2) + sign(x) .* tanh(x) - tan(x)'}
    assert_close(refocal.map(text{1}, x, 'Device', device), eval(text{1}), 'double', text{1});
end
assert(refocal.map('where(x > 0, size(1), size(2) + size(3))', x, 'Device', device), 5 - 3 * (x > 0));
end

function test_map_warns_of_results_that_are_not_real(device)
warning('error', 'refocal:data', 'local');
assert_refused('refocal:data', 'sqrt(complex(x))', @() refocal.map('sqrt(x)', [-1 4], 'Device', device));
assert(refocal.map('sqrt(complex(x))', [-1 4], 'Device', device), [1i, 2]);
end

function test_cast_is_octaves(device)
warning('off', 'refocal:data', 'local');
x = [randn(1, 200) .* 10 .^ (20 * rand(1, 200)), -2.5:2.5, NaN, Inf, -Inf];
for from = {'double', 'single', 'int64', 'uint8'}
    for to = {'double', 'single', 'int8', 'uint8', 'int16', 'uint16', 'int32', 'uint32', 'int64', 'uint64'}
        assert(refocal.cast(cast(x, from{1}), to{1}, 'Device', device), cast(cast(x, from{1}), to{1}));
    end
end
end

function test_float16_travels_as_its_bits(device)
bits = refocal.cast([1, -2, 65504], 'float16', 'Device', device);
assert(bits, uint16(hex2dec({'3C00', 'C000', '7BFF'})'));
assert(refocal.cast(bits, 'To', 'single', 'From', 'half', 'Device', device), single([1, -2, 65504]));
end

function test_cuda_runs_the_example(device)
x = ones(9, 8, 2, 'single');
spoiled = x;
spoiled(3, 4, 2) = 50;
despeckle = @() refocal.cuda(spoiled, 'data/despeckle.cu', 'despeckle', 'Halo', 1, 'Boundary', 'symmetric', ...
    'Parameters', struct('threshold', 0.5), 'Device', device);
if strcmp(device, 'cpu')
    assert_refused('refocal:input', 'needs a GPU', despeckle);
else
    assert(despeckle(), x);
    assert(refocal.run('data/despeckle.toml', spoiled), x);
    assert_refused('refocal:input', 'despeckle.cu(', @() refocal.cuda(x, 'data/despeckle.cu', 'despeckle', 'Halo', 1));
end
end
