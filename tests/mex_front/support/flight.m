function times = flight(points, elements)
% A row for each point.
times = sqrt(sumsq(permute(points(:, :), [2 3 1]) - permute(elements(:, :), [3 2 1]), 3)) / 1500;
end
