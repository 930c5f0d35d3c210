function tests = generated()
% The functions and methods that are generated from the stages' contracts.
tests = localfunctions();
end

function words = help_of(name)
words = regexprep(fileread(fullfile(package_folder(), '+refocal', [name '.m'])), '[\s%]+', ' ');
end

function test_every_stage_is_a_function_and_a_method(device)
[~, listing] = run_program(fullfile(package_folder(), '..', 'bin', 'refocal'), 'stages');
types = unique(cellfun(@(found) found{1}, regexp(listing, 'type = "(\w+)"', 'tokens'), 'Uniform', false));
assert(numel(types) >= 15);
for type = types
    assert(strfind(help_of('Contents'), [' ' type{1} ' - ']));
    assert(strfind(help_of(type{1}), ['REFOCAL.' upper(type{1}) '(']));
    assert(any(strcmp(methods('refocal.Pipeline'), type{1})));
end
end

function test_help_is_in_matlabs_spelling_and_order(device)
for expected = {'focus', '[dx dy]'; 'focus', '(x, y, distance, ...)'; 'focus', 'TxFNumber'; ...
        'focus', '''Goal'', ''min'''; 'convolve', '''full'' (default)'; 'convolve', 'struct(''box'', n)'; ...
        'demodulate', 'Default: [1 2]'; 'fft', 'the first dimension whose size is not 1'; 'cast', '''single'''; ...
        'demean', 'refocal.demean(x, 3)'; 'transpose', 'refocal.transpose(x, [2 1])'}'
    assert(~isempty(strfind(help_of(expected{1}), expected{2})), expected{2});
end
end

function test_leading_options_may_be_named_or_addresses(device)
p = refocal.Pipeline();
shown = @(pipeline) evalc('disp(pipeline)');
assert(shown(p.reduce('Op', 'max', 'Axes', 2)), shown(p.reduce('max', 2)));
assert(shown(p.bandpass([1 2], 'SampleRate', 8)), shown(p.bandpass([1 2], 8)));
assert(shown(p.convolve(1, 'Shape', 'valid')), shown(p.convolve(1, 'valid')));
assert(regexp(shown(p.bandpass([1 2], 'scan.h5:/rate')), 'sample_rate = \S*scan.h5:/rate', 'once'));
end
