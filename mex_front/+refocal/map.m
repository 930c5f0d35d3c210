function [y, varargout] = map(expression, x, varargin)
%MAP Evaluate an element-wise expression in one streamed pass.
%   [Y, REPORT] = REFOCAL.MAP(EXPRESSION, X, NAME, VALUE) evaluates text in which x stands
%   for X, and each NAME for its VALUE. Sizes expand as in MATLAB. Other names are the
%   engine's settings. Give an input named quiet or method as 'Inputs', struct(...).
%
%     Operators   + - .* ./ .\ .^ < <= > >= == ~= & | ~, and * / \ ^ with numbers
%     Functions   abs real imag conj angle complex sqrt exp log log10 sin cos min max
%     index(d)    the element's subscript along dimension d
%
%   Real arguments give real results: for the root of a negative number, write sqrt(complex(x)).
%
%   Example:
%     a = rand(32, 32, 32, 'single');
%     b = rand(32, 32, 32, 'single');
%     c = refocal.map('x .* (b + 1).^2', a, 'b', b);
%
%   See also REFOCAL.CAST, REFOCAL.CUDA.

if nargin < 2
    refocal.internal.usage('refocal.map(expression, x)');
end
if ~ischar(expression) && ~isstring(expression)
    error('refocal:class', 'refocal: map takes its expression first, as text, not %s', class(expression));
end
[y, varargout{1:nargout - 1}] = refocal.internal.apply(x, refocal.internal.stage('map', [{expression}, varargin]));
end
