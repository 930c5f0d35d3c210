function y = direct_sum(x, delays, gains = ones(size(delays)))
% For traces under `sampling`, with a row of delays and gains for each point.
% Four times the record keeps its ends apart.
count = 4 * rows(x);
f = 4e6 * (0:count / 2)' / count;
spectra = 2 / count * band_gain(f, [0.4e6 1.6e6]) .* fft(x(:, :), count)(1:numel(f), :);
y = 0;
for trace = 1:columns(spectra)
    y += gains(:, trace) .* exp(2i * pi * (delays(:, trace) + 2e-6) * f') * spectra(:, trace);
end
end
