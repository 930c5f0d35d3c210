function varargout = gateway(varargin) %#ok<STOUT>
%GATEWAY Stands in until the MEX file of this name is built.
error('refocal:setup', ['This copy of Refocal has no gateway for this host. In Octave, run refocal_setup. ' ...
    'For MATLAB on Windows or Linux, install Refocal''s toolbox (.mltbx).']);
end
