% Octave's share of cpu.py. It prints the median seconds, and saves its last frame.
[folder, number, is_complex, repeats] = argv(){:};
is_complex = str2double(is_complex);
fftw('threads', 1);

function array = load_array(file, is_complex, side)
    handle = fopen(file);
    array = fread(handle, [1 + is_complex, Inf], '*single');
    fclose(handle);
    if is_complex
        array = complex(array(1, :), array(2, :));
    end
    array = reshape(array, side, side, []);
end

x = load_array([folder '/input' number], is_complex, 1024);
k = load_array([folder '/kernel'], false, 7);
gains = load_array([folder '/gains'], true, 1024);
for repeat = 1:str2double(repeats) + 1
    start = tic();
    % A cell a frame, since Octave would search a complex array for an imaginary part after each assignment.
    y = cell(1, size(x, 3));
    for frame = 1:size(x, 3)
        y{frame} = conv2(x(:, :, frame), k, 'same');
        if is_complex
            y{frame} = ifft2(fft2(y{frame}) .* gains);
        end
    end
    times(repeat) = toc(start);
end
printf('%g\n', median(times(2:end)));
parts = [real(y{end}(:))'; imag(y{end}(:))'];
handle = fopen([folder '/last' number], 'w');
fwrite(handle, parts(1:1 + is_complex, :), 'single');
fclose(handle);
