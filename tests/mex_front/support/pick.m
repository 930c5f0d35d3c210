function choice = pick(varargin)
choice = varargin{randi(nargin)};
end
