% A call that would take many seconds gets Ctrl-C after three and a half. That ends a script, so the checks run at exit.
global device sent
device = argv(){1};

function check_afterwards()
    global device sent
    late = time() - sent;
    assert(late >= 0 && late < 1.5, 'the call ended %.1f s after Ctrl-C', late);
    assert(refocal.convolve([1 2], [1 1], 'Device', device), [1 3 2]);
    disp('The child is done');
end

x = ones(256, 256, 2000, 'uint8');
k = rand(merge(strcmp(device, 'cpu'), 101, 1001));
refocal.convolve(1, 1, 'Device', device);
atexit('check_afterwards');
sent = time() + 3.5;
system(sprintf('sleep 3.5; kill -INT %d', getpid()), false, 'async');
refocal.convolve(x, k, 'same', 'Method', 'direct', 'Device', device, 'Threads', 1, 'Chunk', '64KiB', 'Precision', 'double');
sent = Inf;
