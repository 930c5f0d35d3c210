classdef Pipeline < refocal.internal.StageMethods
%PIPELINE A list of stages that your data goes through in one trip to the GPU.
%   P = REFOCAL.PIPELINE(NAME, VALUE) makes an empty pipeline. The settings are optional:
%
%     Device      Where to compute: 'auto' (the default), 'cpu' or 'cuda'. 'cuda:1' is the
%                 second GPU, and 'cuda:0,1' or 'cuda:all' uses several
%     Streams     How many chunks of the data are under way at once
%     Chunk       How much of the input goes into one chunk, such as '16MiB'
%     Memory      The most GPU memory to use, such as '2GiB'
%     HostMemory  The most main memory (RAM) to use
%     Scratch     The folder for intermediate results that do not fit in memory
%     Threads     How many CPU threads to use
%     Precision   'single' or 'double'
%     Quiet       true hides the progress of long calls
%
%   Add stages by calling the functions that HELP REFOCAL lists as methods, without X. Each
%   returns a new, longer pipeline, so write P = P.FFT(). In a pipeline, CONVOLVE defaults
%   to 'same'. P.' is short for P.TRANSPOSE(). P.REPEAT(COUNT, BODY) adds a stage that runs
%   the pipeline BODY several times, each time on its own result.
%
%   [Y, REPORT] = P.RUN(X, NAME, VALUE) runs the pipeline on the array X, with any settings
%   for this call. A second call on an array of the same size starts sooner.
%
%   REPORT = P.RUNFILE(INPUT, OUTPUT, NAME, VALUE) processes one file into another, and they
%   may be larger than memory. INPUT is a name such as 'scan.tif' or 'scan.h5:/traces'.
%   OUTPUT is HDF5 unless its name ends in .mat, .tif, .zarr or .npy. Add 'Force', true to
%   replace an earlier result, or 'Resume', true to continue a run that was stopped.
%
%   S = P.OPEN(FRAME, NAME, VALUE) gives a REFOCAL.STREAM, which processes frames as they
%   arrive. They must have the size and class of FRAME.
%
%   [Q, TRIALS] = P.TUNE(X, SECONDS) tries several settings on parts of X, by default for
%   about ten seconds. Q is P with the fastest Streams, Chunk and Threads. If you do not ask
%   for TRIALS, it prints them.
%
%   P.SAVE(FILE) writes a pipeline file, and any large arrays beside it.
%   P = REFOCAL.PIPELINE.LOAD(FILE) reads a pipeline file, or the pipeline that made a result.
%
%   A pipeline can branch, since every stage also takes these options:
%
%     Name        A name for its result, which later stages can use as their Input, or as a
%                 variable in MAP
%     Input       What it works on: a named stage, a further input, or 'input' for X. The
%                 default is the stage before it
%     Output      true returns its result too. Y is then a struct with a field for each such
%                 stage. The last stage's result is under its name, or else in Y.data
%
%   A further input is an array that the stages use besides X, such as dark frames.
%   P = P.WITHINPUTS(NAME, VALUE) adds or replaces one. VALUE is an array, or the name of one
%   in a file, such as 'scan.h5:/dark'. REFOCAL.PIPELINE, RUN and RUNFILE also take them, as
%   'Inputs', struct(NAME, VALUE).
%
%   Example:
%     p = refocal.Pipeline('Streams', 4);
%     p = p.convolve(ones(3) / 9, 'Boundary', 'replicate');
%     p = p.focus('angular-spectrum', 'Wavelength', 633e-9, 'Spacing', 6.9e-6, 'Distance', -0.029);
%     [fields, report] = p.run(rand(64, 64, 10, 'single'));
%
%   See also REFOCAL.RUN, REFOCAL.RESET.

    % Hidden and not private, since Octave denies an object its own private members after "clear functions".
    properties (Hidden)
        % What the gateway takes. Nothing lives in the gateway, so a pipeline survives "clear mex".
        steps = {};
    end

    methods
        function p = Pipeline(varargin)
            p = p.append(refocal.internal.settings(varargin));
        end

        function p = withInputs(p, varargin)
            given = refocal.internal.pairs(varargin);
            for i = 1:2:numel(given)
                if ~ischar(given{i}) && ~isstring(given{i})
                    error('refocal:class', 'refocal: an input''s name must be text, not %s', class(given{i}));
                end
                given{i} = ['inputs.' char(given{i})];
            end
            p = p.append(refocal.internal.settings(given));
        end

        function [y, varargout] = run(p, x, varargin)
            if nargin < 2
                refocal.internal.usage('p.run(x)');
            end
            [y, varargout{1:nargout - 1}] = refocal.internal.apply(x, [p.steps, refocal.internal.settings(varargin)]);
        end

        function s = open(p, frame, varargin)
            if nargin < 2
                refocal.internal.usage('p.open(frame)');
            end
            s = refocal.Stream(frame, [p.steps, refocal.internal.settings(varargin)]);
        end

        function report = runFile(p, input, output, varargin)
            if nargin < 3
                refocal.internal.usage('p.runFile(''in.h5:/data'', ''out.h5'')');
            end
            list = [p.steps, refocal.internal.settings(varargin)];
            [~, json] = refocal.internal.call('runFile', input, output, list{:});
            if nargout > 0
                report = refocal.internal.decodeReport(json);
            end
        end

        function [p, trials] = tune(p, x, seconds)
            if nargin == 2
                seconds = 10;
            elseif nargin < 2 || ~isnumeric(seconds) || ~isscalar(seconds)
                refocal.internal.usage('p.tune(x) or p.tune(x, seconds)');
            end
            [~, json] = refocal.internal.call('tune', x, full(double(seconds)), p.steps{:});
            found = jsondecode(json);
            trials = found.trials;
            best = found.best;
            p = p.append(refocal.internal.settings({'Streams', best.streams, 'Chunk', best.chunk, 'Threads', best.threads}));
            if nargout < 2
                refocal.internal.showTrials(trials, best);
            end
        end

        function save(p, file)
            if nargin < 2
                refocal.internal.usage('p.save(''pipeline.toml'')');
            end
            refocal.internal.call('save', file, p.steps{:});
        end

        function disp(p)
            [~, toml] = refocal.internal.call('text', p.steps{:});
            fprintf('  refocal.Pipeline, as a file would have it:\n\n%s\n', toml);
        end
    end

    methods (Static)
        function p = load(file)
            if nargin < 1
                refocal.internal.usage('refocal.Pipeline.load(''pipeline.toml'')');
            end
            [~, toml] = refocal.internal.call('content', file);
            p = refocal.Pipeline();
            p = p.append({':file', file, ':content', toml});
        end
    end

    methods (Hidden)
        function p = append(p, steps)
            p.steps = [p.steps, {':folder', pwd()}, steps, {':folder', ''}];
            refocal.internal.call('text', p.steps{:}); % Refuses a wrong option where it is written.
        end
    end
end
