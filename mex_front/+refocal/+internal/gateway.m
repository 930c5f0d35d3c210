function varargout = gateway(varargin) %#ok<STOUT>
%GATEWAY Stands in until the MEX file of this name is built.
error('refocal:setup', 'Refocal''s gateway is not built for this MATLAB or Octave. Run refocal_setup.');
end
