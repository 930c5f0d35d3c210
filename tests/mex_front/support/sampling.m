function options = sampling(device)
options = {'SampleRate', 4e6, 'StartTime', -2e-6, 'Band', [0.4e6 1.6e6], 'Speed', 1500, 'Demean', false, ...
    'Device', device};
end
