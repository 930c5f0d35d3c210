function steps = settings(given)
%SETTINGS Steps that end the stage before them, and change the engine's settings.
steps = [{':parse', ''}, refocal.internal.pairs(given)];
end
