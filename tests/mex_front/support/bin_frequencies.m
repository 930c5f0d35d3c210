function cycles = bin_frequencies(count)
% A column, in cycles a sample, in the order that fft gives.
cycles = ifftshift((0:count - 1)' - floor(count / 2)) / count;
end
