classdef Pipeline < refocal.internal.StageMethods
%PIPELINE Stages that run as one streamed pass.
%   P = REFOCAL.PIPELINE(NAME, VALUE) starts an empty one, with the engine's settings:
%
%     Device      'auto' (the default), 'cpu', 'cuda', 'cuda:N', 'cuda:0,1' or 'cuda:all'
%     Streams     chunks on the device at once
%     Chunk       input bytes a chunk, such as '16MiB'
%     Memory, HostMemory, Scratch, Threads
%     Precision   'single' or 'double'
%     Quiet       true shows no progress
%
%   Each stage that HELP REFOCAL lists is a method, which returns a longer pipeline. It takes the
%   arguments of the function of that name, without X. CONVOLVE defaults to 'same' here. P.' is
%   P.TRANSPOSE(): the pipeline whose result is the transpose of P's.
%
%   Every stage also takes these, which make the pipeline a graph:
%
%     Name        by which later stages use its result, also as a variable of MAP
%     Input       a further input or an earlier stage; 'input' is X. The default is the stage before
%     Output      true also returns its result, under its name
%
%   P.REPEAT(COUNT, BODY) runs the pipeline BODY several times, each time on its own result.
%   P.WITHINPUTS(NAME, VALUE) adds or replaces further inputs: arrays, or 'file.h5:/dataset'.
%   The constructor, RUN and RUNFILE take them too, as 'Inputs', struct(NAME, VALUE).
%
%   [Y, REPORT] = P.RUN(X, NAME, VALUE) runs it. A second call reuses buffers and plans. If any
%   stage has 'Output', Y is a struct, with the last stage under its name or else as Y.data.
%   S = P.OPEN(FRAME, NAME, VALUE) gives a REFOCAL.STREAM, which takes such frames as they come.
%   REPORT = P.RUNFILE(INPUT, OUTPUT, NAME, VALUE) runs it from one 'file[:/dataset]' to
%   another, of any size. OUTPUT's extension chooses the format, which is otherwise HDF5. 'Force',
%   true replaces an earlier result, and 'Resume', true goes on with a run that was stopped.
%   [Q, TRIALS] = P.TUNE(X, SECONDS) times parts of P.RUN(X) for about ten seconds, or as many
%   as given. Q is P with the best Streams, Chunk and Threads. Without TRIALS, it prints them.
%   P.SAVE(FILE) writes a pipeline file, and any large arrays beside it.
%   P = REFOCAL.PIPELINE.LOAD(FILE) reads one, or the pipeline that made a result.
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
