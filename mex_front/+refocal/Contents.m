% Refocal: large arrays through the GPU, or the CPU, in one call.
%
% Stages
%   convolve - Convolve an array with a kernel of one to three dimensions.
%   gaussian - Smooth images or a volume.
%   focus    - Focus a batch of fields.
%   map      - Evaluate an element-wise expression.
%   cast     - Change an array's type.
%   cuda     - Stream an array through a CUDA kernel of your own.
%
% Pipelines and files
%   Pipeline - Stages that run as one pass, and the engine's settings.
%   run      - Run a pipeline file on an array.
%   read     - Read an HDF5 dataset.
%
% The machine
%   devices  - List the GPUs.
%   doctor   - Check the set-up.
%   reset    - Free what Refocal keeps between calls.
