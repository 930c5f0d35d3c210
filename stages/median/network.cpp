#include "stages/median/network.hpp"

#include <algorithm>
#include <array>
#include <map>

namespace refocal::median {
namespace {

/// The numbers of values that are in ascending order.
using SortedValues = std::vector<int>;

class NetworkBuilder {
 public:
  NetworkBuilder(int window_rows, int row_samples, int windows)
      : window_rows_(window_rows), row_samples_(row_samples), network_{(window_rows + windows - 1) * row_samples} {
    find_medians(0, windows, {}, window_rows * row_samples / 2, {});
  }

  /// The network without the operations that no median depends on.
  [[nodiscard]] Network pruned() const {
    const auto& [samples, operations, medians] = network_;
    std::vector<bool> is_needed(samples + operations.size());
    for (const int median : medians) is_needed[median] = true;
    for (std::size_t i = operations.size(); i-- > 0;) {
      if (is_needed[samples + i]) is_needed[operations[i].first] = is_needed[operations[i].second] = true;
    }
    Network kept{samples};
    std::vector<int> numbers(is_needed.size());
    for (int value = 0; value < std::ssize(numbers); ++value) {
      numbers[value] = value < samples ? value : samples + static_cast<int>(kept.operations.size());
      if (value < samples || !is_needed[value]) continue;
      const auto [is_max, first, second] = operations[value - samples];
      kept.operations.push_back({is_max, numbers[first], numbers[second]});
    }
    for (const int median : medians) kept.medians.push_back(numbers[median]);
    return kept;
  }

 private:
  struct Rows {
    int begin = 0;
    int end = 0;
  };

  /// Appends the smaller and the larger of two values. A comparison that has been made before is not made again.
  void compare(int first, int second, SortedValues& to) {
    for (const bool is_max : {false, true}) {
      const Network::Operation operation{is_max, std::min(first, second), std::max(first, second)};
      const auto [entry, is_new] = known_.try_emplace(operation, network_.samples + static_cast<int>(known_.size()));
      if (is_new) network_.operations.push_back(operation);
      to.push_back(entry->second);
    }
  }

  /// Batcher's odd-even merge, for any lengths.
  SortedValues merge(const SortedValues& first, const SortedValues& second) {
    if (first.empty() || second.empty()) return first.empty() ? second : first;
    SortedValues merged;
    if (first.size() == 1 && second.size() == 1) {
      compare(first[0], second[0], merged);
      return merged;
    }
    const auto every_other = [](const SortedValues& values, std::size_t start) {
      SortedValues half;
      for (std::size_t i = start; i < values.size(); i += 2) half.push_back(values[i]);
      return half;
    };
    const SortedValues even = merge(every_other(first, 0), every_other(second, 0));
    const SortedValues odd = merge(every_other(first, 1), every_other(second, 1));
    merged.push_back(even[0]);
    for (std::size_t i = 0; i < odd.size() && i + 1 < even.size(); ++i) compare(odd[i], even[i + 1], merged);
    if (even.size() != odd.size() + 1) merged.push_back(even.size() > odd.size() ? even.back() : odd.back());
    return merged;
  }

  /// Sorts a run of samples. It is halved between rows, so that other runs can use each row's order.
  SortedValues sort(int first, int count) {
    if (count <= 1) return count == 1 ? SortedValues{first} : SortedValues{};
    const int half = count > row_samples_ ? count / row_samples_ / 2 * row_samples_ : count / 2;
    const SortedValues front = sort(first, half);
    return merge(front, sort(first + half, count - half));
  }

  /// Finds the medians of windows [first, end). `candidates` are those samples of the rows `merged` that may yet be a
  /// median, and `rank` is the median's place among them and the window's other rows.
  void find_medians(int first, int end, SortedValues candidates, int rank, Rows merged) {
    const Rows shared{end - 1, first + window_rows_};
    if (shared.begin < shared.end) {
      if (merged.begin == merged.end) merged = {shared.end, shared.end};
      for (const auto [begin, stop] : std::array{Rows{shared.begin, merged.begin}, Rows{merged.end, shared.end}})
        candidates = merge(candidates, sort(begin * row_samples_, (stop - begin) * row_samples_));
      merged = shared;
      // The rows that are still to come can move a candidate up by no more places than they have samples.
      const int too_small = std::max(rank - (window_rows_ - (shared.end - shared.begin)) * row_samples_, 0);
      candidates.resize(std::min<std::size_t>(candidates.size(), rank + 1));
      candidates.erase(candidates.begin(), candidates.begin() + too_small);
      rank -= too_small;
    }
    if (end - first == 1) return network_.medians.push_back(candidates.front());
    const int middle = (first + end) / 2;
    find_medians(first, middle, candidates, rank, merged);
    find_medians(middle, end, candidates, rank, merged);
  }

  int window_rows_;
  int row_samples_;
  Network network_;
  std::map<Network::Operation, int> known_;
};

}  // namespace

Network make_network(int window_rows, int row_samples, int windows) {
  return NetworkBuilder(window_rows, row_samples, windows).pruned();
}

}  // namespace refocal::median
