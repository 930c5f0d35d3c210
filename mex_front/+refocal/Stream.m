classdef Stream < handle
%STREAM A pipeline that takes frames as they come.
%   S = P.OPEN(FRAME) opens the pipeline P for frames of FRAME's size and class.
%
%   S.PUSH(BLOCK) hands over any number of frames, which lie along the dimension after a frame's
%   last. It returns while they are being worked on.
%   Y = S.PULL() waits for all the results that the frames so far allow, and returns those that it
%   has not returned before. Y is empty if there are none. Joined, they equal P.RUN of all frames.
%   Y = S.PULL(SECONDS) waits only that long. With 0 it returns what is ready.
%   [Y, MEASURED] = S.PULL() also gives a struct of measurements, such as the distances of autofocus.
%   Y = S.CLOSE() ends the stream, and returns the rest: the last frames of a filter, or a mean of all.
%
%   If any stage has 'Output', Y is a struct, as from P.RUN. Clearing S frees its memory.
%
%   Example:
%     p = refocal.Pipeline();
%     p = p.median([1 1 3]);
%     s = p.open(zeros(48, 64, 'uint16'));
%     for k = 1:5
%         s.push(randi(4095, 48, 64, 'uint16'));
%         cleaned = s.pull();
%     end
%     last = s.close();
%
%   See also REFOCAL.PIPELINE.

    % Hidden and not private, since Octave denies an object its own private members after "clear functions".
    properties (Hidden)
        number = [];
        frameElements = 0;
        isComplex = false;
        % Frees the stream when this object goes.
        cleanup = [];
        % For each output, and then each reading: its name, and the dimension along which it grows, or 0.
        names = {};
        dimensions = [];
        outputCount = 0;
        hasNamedOutputs = false;
        warningCount = 0;
        % What has left the library and has not been returned, with a column for each output and reading.
        waiting = {};
    end

    properties (Hidden, Constant)
        % No call of the gateway waits longer, so Ctrl-C works between them.
        secondsPerCall = 0.05;
    end

    methods
        function s = Stream(frame, steps)
            [number, json] = refocal.internal.call('streamOpen', frame, steps{:});
            s.number = number;
            s.frameElements = numel(frame);
            s.isComplex = ~isreal(frame);
            s.cleanup = refocal.internal.streamCleanup(number);
            report = jsondecode(json);
            s.outputCount = numel(report.outputs);
            s.hasNamedOutputs = report.has_named_outputs;
            s.warningCount = numel(report.warnings);
            for list = {report.outputs, report.readings}
                for i = 1:numel(list{1})
                    entry = list{1}(i);
                    s.names{end + 1} = entry.name;
                    s.dimensions(end + 1) = sum(numel(entry.shape) - entry.stream_axis);
                end
            end
            if isempty(s.names{1})
                s.names{1} = 'data';
            end
            s.waiting = cell(0, numel(s.names));
        end

        function push(s, block)
            if nargin < 2
                refocal.internal.usage('s.push(block)');
            elseif isempty(block)
                return
            elseif s.isComplex && isnumeric(block) && isreal(block)
                block = complex(block); % Indexing drops an imaginary part that is all zeros.
            end
            [taken, state] = refocal.internal.call('streamPush', s.number, block, 0, s.frameElements);
            while strcmp(state, 'full')
                s.collect(s.secondsPerCall);
                [taken, state] = refocal.internal.call('streamPush', s.number, block, taken, s.frameElements);
            end
        end

        function [y, readings] = pull(s, seconds)
            if nargin < 2
                seconds = Inf;
            elseif ~isnumeric(seconds) || ~isscalar(seconds) || ~(seconds >= 0)
                refocal.internal.usage('s.pull() or s.pull(seconds)');
            end
            try
                s.collectFor(seconds);
            catch failure
                if strcmp(failure.identifier, 'refocal:interrupted') || all(cellfun('isempty', s.waiting(:)))
                    rethrow(failure);
                end
                % An error would lose the results that came before it. The next call raises it again.
                warning('refocal:data', '%s', failure.message);
            end
            joined = cell(size(s.names));
            for i = 1:numel(joined)
                blocks = s.waiting(~cellfun('isempty', s.waiting(:, i)), i);
                if isempty(blocks)
                    blocks = s.waiting(end, i);
                end
                joined{i} = cat(max(s.dimensions(i), 1), blocks{:});
            end
            s.waiting = cell(0, numel(s.names));
            outputs = 1:s.outputCount;
            y = joined{1};
            if s.hasNamedOutputs
                y = cell2struct(joined(outputs), s.names(outputs), 2);
            end
            readings = struct();
            for i = s.outputCount + 1:numel(joined)
                readings.(s.names{i}) = joined{i};
                if strncmp(s.names{i}, 'carrier', 7)
                    % It has an entry for each of Axes, which a file lists the other way round.
                    readings.(s.names{i}) = reshape(joined{i}(end:-1:1), 1, []);
                end
            end
        end

        function [y, readings] = close(s)
            refocal.internal.call('streamClose', s.number);
            [y, readings] = s.pull();
        end
    end

    methods (Hidden)
        function collectFor(s, seconds)
            start = tic();
            state = s.collect(min(seconds, s.secondsPerCall));
            while any(strcmp(state, {'ready', 'working'})) && toc(start) < seconds
                state = s.collect(min(seconds - toc(start), s.secondsPerCall));
            end
            if strcmp(state, 'finished')
                s.raiseWarnings();
            end
        end

        function state = collect(s, seconds)
            [blocks, state] = refocal.internal.call('streamPull', s.number, full(double(seconds)));
            if strcmp(state, 'ready') || isempty(s.waiting)
                s.waiting(end + 1, :) = blocks;
            end
        end

        function raiseWarnings(s)
            [~, json] = refocal.internal.call('streamReport', s.number);
            report = jsondecode(json);
            for i = s.warningCount + 1:numel(report.warnings)
                warning('refocal:data', 'refocal: %s', report.warnings{i});
            end
            s.warningCount = numel(report.warnings);
        end
    end
end
