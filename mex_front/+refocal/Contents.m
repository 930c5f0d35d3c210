% Refocal: large arrays through the GPU, or the CPU, in one call.
%
% Stages
%   focus      - Focus holograms, or ultrasound or radar traces.
%   convolve   - Convolve an array with a kernel of one to three dimensions.
%   gaussian   - Smooth images or a volume.
%   bandpass   - Filter each column by its DFT, or make it analytic.
%   fft        - The discrete Fourier transform along any dimensions.
%   demodulate - Shift a carrier to frequency 0, and keep what lies near it.
%   demean     - Subtract the mean along some dimensions.
%   reduce     - Sum, average or project along some dimensions.
%   transpose  - Reorder dimensions.
%   select     - Crop, decimate, reverse or pick a channel.
%   complex    - Join real and imaginary parts.
%   rescale    - Map values or magnitudes to 0 to 1, or to an integer class.
%   map        - Evaluate an element-wise expression.
%   cast       - Change an array's type.
%   cuda       - Stream an array through a CUDA kernel of your own.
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
