% Simulates holograms of a small disc, and finds its depth in a focused stack.

optics = {'angular-spectrum', 'Wavelength', 633e-9, 'Spacing', 3.45e-6};
[x, y] = ndgrid(-127:128);
object = single(x.^2 + y.^2 > 6^2);
intensity = abs(refocal.focus(object, optics{:}, 'Distance', 0.004)).^2;
holograms = repmat(intensity, 1, 1, 8) + 0.05 * randn(256, 256, 8, 'single');

% Only the holograms go to the GPU, and only the last stage's result comes back.
distances = -(2:0.5:6) * 1e-3;
p = refocal.Pipeline();
p = p.convolve(struct('gaussian', 0.8), 'Boundary', 'replicate');
p = p.focus(optics{:}, 'Distance', distances);
p = p.map('abs(x)');
[stack, report] = p.run(holograms); % x, y, distance, frame

disc = reshape(stack, [], numel(distances), 8);
[~, darkest] = min(mean(mean(disc(object == 0, :, :), 1), 3));
fprintf('The disc is darkest at %g mm, computed on %s.\n', -1e3 * distances(darkest), report.device_name);
