#pragma once

#include <deque>
#include <filesystem>
#include <string>
#include <vector>

#include "engine/core/index.hpp"
#include "io/common/address.hpp"

namespace refocal {

/// Says which file of a growing folder is the next frame. Frames are named alike but for their numbers, so temporary
/// names are none. It remembers only the files that wait, and the last that was taken.
class FrameQueue {
 public:
  struct Entry {
    std::string name;
    /// When it was first listed.
    double seen = 0;
  };

  /// The address is a folder or a pattern. The files in `spared` are no frames.
  FrameQueue(Address address, std::vector<std::filesystem::path> spared);

  /// Lists the folder again, and returns whether there is a new frame. Throws InputError.
  bool refresh();

  /// From now on, frames are those that are named like the ones that wait.
  void keep_form() { is_form_kept_ = true; }

  /// The files after the last that was taken, in natural order.
  [[nodiscard]] const std::deque<Entry>& waiting() const { return waiting_; }
  [[nodiscard]] Address address_of(const std::string& name) const { return {base_ / name, address_.dataset}; }

  /// Whether the first that waits follows on the last, or files that would lie between have had their time to come.
  [[nodiscard]] bool is_next_in_order() const;

  /// Takes the first that waits.
  void pop();

  /// Of files that are passed over for their names. It is empty if there are none.
  [[nodiscard]] std::string describe_strangers() const;

  /// Of those, of gaps in the numbers, and of files that came after their turn.
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  [[nodiscard]] std::string choose_form(const std::vector<std::string>& names) const;
  [[nodiscard]] bool is_counter() const { return 2 * least_rises_ >= taken_ - 1; }

  Address address_;
  std::vector<std::filesystem::path> spared_;
  std::filesystem::path base_;
  std::string form_;
  bool is_form_kept_ = false;
  std::deque<Entry> waiting_;
  double listed_ = 0;
  std::string last_;
  Index taken_ = 0;
  Index late_ = 0;
  Index strangers_ = 0;
  std::string stranger_;
  /// How the numbers rise from one frame to the next: by the least step so many times, and most between these two.
  Index least_rise_ = 0;
  Index least_rises_ = 0;
  Index widest_rise_ = 0;
  std::pair<std::string, std::string> widest_gap_;
};

}  // namespace refocal
