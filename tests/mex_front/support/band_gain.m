function gain = band_gain(frequencies, band, taper = diff(band) / 8)
gain = sin(pi / 2 * min(max(min(frequencies - band(1), band(2) - frequencies) / taper, 0), 1)).^2;
end
