function gpus = devices()
%DEVICES List the GPUs that Refocal can see.
%   GPUS = REFOCAL.DEVICES() has one struct for each, with its name, compute capability,
%   memory, launch limits, and the driver's and the runtime's CUDA version. Its field
%   device is what the setting 'Device' takes. If there is none, REFOCAL.DOCTOR says why.
%
%   Example:
%     gpus = refocal.devices();
%
%   See also REFOCAL.DOCTOR.

[~, json] = refocal.internal.call('devices');
gpus = jsondecode(json);
if isempty(gpus)
    gpus = struct('device', {}, 'name', {});
end
end
