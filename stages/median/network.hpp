#pragma once

#include <vector>

namespace refocal::median {

/// A fixed sequence of minima and maxima that gives the medians of a strip of windows, each one row below the last.
/// Its values are numbered: first the samples, row by row, and then the result of each operation.
struct Network {
  struct Operation {
    bool is_max = false;
    int first = 0;
    int second = 0;

    auto operator<=>(const Operation&) const = default;
  };

  int samples = 0;
  std::vector<Operation> operations;
  /// The value that holds each window's median, which is the upper one if the window has an even size.
  std::vector<int> medians;
};

/// Each row is sorted once, and the rows that several windows share are merged once for all of them, as in A. Adams,
/// "Fast median filters using separable sorting networks" (2021).
Network make_network(int window_rows, int row_samples, int windows);

}  // namespace refocal::median
