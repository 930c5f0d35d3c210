function showTrials(trials, best)
%SHOWTRIALS Print what tuning measured.
row = '%-9s%-8s%-9s%s\n';
fprintf(row, 'Streams', 'Chunk', 'Threads', 'GB/s');
marks = {'', '  <- chosen'};
for trial = trials(:)'
    rate = sprintf('%.2f%s', trial.bytes_per_second / 1e9, marks{1 + isequal(trial, best)});
    fprintf(row, num2str(trial.streams), trial.chunk, num2str(trial.threads), rate);
end
end
