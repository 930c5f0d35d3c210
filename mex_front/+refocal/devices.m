function gpus = devices()
%DEVICES List the GPUs that Refocal can see.
%   GPUS = REFOCAL.DEVICES() gives a struct for each GPU, with its name, its memory and other
%   properties, and the CUDA versions in use. To choose a GPU for a call, pass the field
%   device as the setting 'Device'. If the list is empty, REFOCAL.DOCTOR says why.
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
