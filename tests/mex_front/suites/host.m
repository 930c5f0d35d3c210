function tests = host()
tests = localfunctions();
end

function test_the_doctor_tests_each_device(device)
checks = refocal.doctor();
assert(any(strcmp({checks.subject}, 'MEX compiler')));
for subject = {'Stages, cpu', 'Files', 'Arrays', 'Text'}
    finding = checks(strcmp({checks.subject}, subject{1})).finding;
    assert(strncmp(finding, 'passed', 6), finding);
end
assert(strncmp(checks(strncmp({checks.subject}, ['Self-test, ' device], 14))(1).finding, 'passed', 6));
if strcmp(device, 'cuda')
    gpus = refocal.devices();
    gpu = gpus(1);
    assert(gpu.device, 'cuda:0');
    assert(gpu.memory_bytes > 2^28 && gpu.max_threads_per_block >= 512 && numel(gpu.max_grid_size) == 3);
end
end

function test_a_gateway_that_cannot_load_says_what_to_do(device)
[folder, remover] = temporary_folder();
run_program('cp', '-r', package_folder(), [folder '/moved']);
fclose(fopen([folder '/moved/+refocal/+internal/gateway.mex'], 'w'));
[~, output] = run_program(fullfile(OCTAVE_HOME, 'bin', 'octave-cli'), '--norc', '--no-history', '--path', ...
    [folder '/moved'], '--eval', 'try, refocal.reset(); catch e, disp(e.identifier), end; refocal.doctor()');
assert(regexp(output, 'refocal:setup.*does not load.*refocal_setup', 'once'));
end

function test_the_folder_for_octave_gives_no_warning(device)
if ~strcmp(canonicalize_file_name(package_folder()), canonicalize_file_name([package_folder() '/../matlab']))
    skip('the folder for Octave links to another copy of the package');
end
code = sprintf(['addpath("%s/../octave"); cd(tempdir); refocal.reset(); disp(refocal.fft([1 2], "Device", "cpu")); ' ...
    'disp(refocal.Pipeline("Device", "cpu").reshape([1 2]).run([5; 6])); disp(["warning: ", lastwarn(), "."])'], ...
    package_folder());
[~, output] = run_program(fullfile(OCTAVE_HOME, 'bin', 'octave-cli'), '--norc', '--no-history', '--eval', code);
assert(regexp(output, '3.*-1.*5 +6\s+warning: \.', 'once'));
end

function test_every_example_runs(device)
examples = {};
for file = dir(fullfile(package_folder(), '+refocal', '*.m'))'
    found = regexp(fileread(fullfile(file.folder, file.name)), '%   Example:\n((?:%     [^\n]*\n)+)', 'tokens');
    examples = [examples, cellfun(@(lines) regexprep(lines{1}, '^%', '', 'lineanchors'), found, 'Uniform', false)];
end
assert(numel(examples) >= 21);
for example = examples
    evaluate(example{1});
end
assert(strfind(evaluate(fileread(fullfile(package_folder(), 'examples', 'focus_holograms.m'))), 'at 4 mm'));
assert(strfind(evaluate(fileread(fullfile(package_folder(), 'examples', 'ring_tomography.m'))), '(2, -1, 9) mm'));
end

function output = evaluate(code)
output = evalc(code);
end

function code = printed_in(page, language)
blocks = regexp(fileread(page), ['```' language '\n(.*?)```'], 'tokens');
assert(~isempty(blocks));
code = strjoin([blocks{:}], '');
end

function test_the_manuals_kernel_compiles(device)
[folder, remover] = temporary_folder();
source = fullfile(folder, 'slope.cu');
write_text(source, printed_in('docs/stages/cuda.md', 'cpp'));
% The compiler's messages would come before this refusal.
assert_refused('refocal:input', 'needs a GPU', @() refocal.cuda(rand(4), source, 'slope', 'Halo', 1, 'Device', 'cpu'));
end

function test_takes_no_copy_of_an_array(device)
run_child('peak_memory.m', device);
end

function test_shows_progress_and_stops_on_ctrl_c(device)
assert(regexp(run_child('interrupt.m', device, 1), 'refocal: \d+% done, about \d+ s left', 'once'));
end

function test_a_thousand_calls_leave_memory_flat(device)
printf('%s', regexp(run_child('soak.m', device), 'Over[^\n]*\n', 'match', 'once'));
end

function test_gpu_arrays_stay_on_the_gpu(device)
if strcmp(device, 'cpu')
    skip('');
end
run_child('gpu_arrays.m', device);
end

function write_text(path, text)
file = fopen(path, 'w');
fwrite(file, text);
fclose(file);
end
