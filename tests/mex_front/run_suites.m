% octave-cli tests/mex_front/run_suites.m FOLDER [PATTERN]
%
% Runs the tests in suites/ whose names match, on each device, with the package in FOLDER. A suite returns its test
% functions. Each takes the device, and may skip itself.

given = argv();
here = fileparts(make_absolute_filename(mfilename('fullpath')));
warning('off', 'Octave:shadowed-function');
warning('off', 'refocal:cpu');
addpath(make_absolute_filename(given{1}), fullfile(here, 'suites'), fullfile(here, 'support'));
[~, build] = refocal.internal.call('build');
printf('Octave %s; %s\n', OCTAVE_VERSION, build);
has_gpu = ~isempty(refocal.devices());

counts = struct('passed', 0, 'skipped', 0, 'FAILED', 0);
for file = dir(fullfile(here, 'suites', '*.m'))'
    suite = file.name(1:end - 2);
    for test = feval(suite)'
        for device = {'cpu', 'cuda'}
            name = sprintf('%s.%s/%s', suite, func2str(test{1}), device{1});
            if ~strncmp(func2str(test{1}), 'test_', 5) || (numel(given) > 1 && isempty(regexp(name, given{2})))
                continue
            end
            verdict = 'passed';
            try
                if strcmp(device{1}, 'cuda') && ~has_gpu
                    assert(~strcmp(getenv('REFOCAL_REQUIRE_GPU'), '1'), 'there is no GPU');
                    skip('');
                end
                rand('state', 1);
                randn('state', 1);
                test{1}(device{1});
            catch failure
                verdict = merge(strcmp(failure.identifier, 'test:skip'), 'skipped', 'FAILED');
                if ~strcmp(failure.message, '-')
                    lines = arrayfun(@(frame) sprintf(' %s:%d', frame.name, frame.line), failure.stack, 'Uniform', false);
                    printf('%s %s: %s\n   %s\n', verdict, name, failure.message, [lines{:}]);
                end
            end
            counts.(verdict) += 1;
        end
    end
end
printf('%d passed, %d skipped, %d failed\n', counts.passed, counts.skipped, counts.FAILED);
exit(counts.FAILED > 0 || counts.passed == 0);
