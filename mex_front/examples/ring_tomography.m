% Simulates a ring of ultrasound elements round a point, and focuses the I/Q traces into a complex volume.

speed = 1500;
carrier = 1e6;
sampleRate = 2e6;
point = [2; -1; 9] * 1e-3;

% All 64 elements receive each shot, and every eighth one sends. Sources lie along the traces' third dimension.
angles = 2 * pi * (0:63) / 64;
elements = 0.02 * [cos(angles); sin(angles); zeros(1, 64)];
senders = reshape(elements(:, 1:8:end), 3, 1, []);

times = (0:127)' / sampleRate;
delays = (sqrt(sum((elements - point).^2)) + sqrt(sum((senders - point).^2))) / speed;
traces = single(exp(-((times - delays) / 1e-6).^2 - 2i * pi * carrier * delays)); % time, receiver, sender

% A flat ring hears a point and its mirror image alike, so the grid stays on one side of it.
[field, report] = refocal.focus(traces, 'backproject', 'SampleRate', sampleRate, 'Carrier', carrier, ...
    'Speed', speed, 'Rx', elements, 'Tx', senders, ...
    'X', (-4:0.25:4) * 1e-3, 'Y', (-3:0.25:3) * 1e-3, 'Z', (4:0.5:14) * 1e-3); % z, x, y

[~, brightest] = max(abs(field(:)));
[iz, ix, iy] = ind2sub(size(field), brightest);
fprintf('The point is at (%g, %g, %g) mm, computed on %s.\n', ...
    1e3 * [report.x(ix), report.y(iy), report.z(iz)], report.device_name);
