#pragma once

#include "engine/core/clock.hpp"
#include "engine/core/error.hpp"
#include "io/common/codecs.hpp"
#include "io/common/input_array.hpp"

namespace refocal {

/// What the frames of a feed are.
struct FeedFormat {
  ArraySpec frame;
  /// The first is the axis without an end, with the coordinates that it has so far.
  std::vector<Axis> axes;
  /// It names the dataset, where the format has names.
  Address address;
  std::vector<std::filesystem::path> files;
  /// Whether it is too early for two coordinates along the first axis, and they may yet come.
  bool awaits_coordinates = false;
};

/// What a feed has not delivered.
struct Leftovers {
  std::vector<std::string> warnings;
  /// Set if whole frames may have been left behind.
  std::string failure;
};

/// Delivers whole frames in order, while something makes them. No call waits for long.
class Feed : public Interface {
 public:
  /// Returns nothing until that is known. Throws InputError if this input can never be followed.
  virtual std::optional<FeedFormat> describe() = 0;

  /// The next frames, if there are any, which hold until the next call. Call it once `describe` has succeeded.
  virtual ConstBytes take() = 0;

  /// From now on a frame waits for its coordinate along the first axis, and `take` throws RunError instead of
  /// delivering one that breaks their even spacing. `describe` waits for the first two.
  void require_even_coordinates() { needs_even_coordinates_ = true; }

  /// Says that the writer has stopped, so that frames which were held back for it are now judged as they are.
  void finish() { is_finishing_ = true; }
  [[nodiscard]] bool is_finishing() const { return is_finishing_; }

  /// Whether the input itself says that all frames have been delivered.
  [[nodiscard]] virtual bool has_ended() const { return false; }

  [[nodiscard]] virtual Leftovers leftovers() const = 0;

  /// When the input was last seen to change.
  [[nodiscard]] double last_change() const { return last_change_; }

  /// What keeps it from going on, other than that the next frame has not come.
  [[nodiscard]] const std::string& obstacle() const { return obstacle_; }

 protected:
  /// How many frames one call delivers at most.
  static Index frames_per_block(const ArraySpec& frame) { return std::max<Index>(4 * kMiB / frame.bytes(), 1); }

  double last_change_ = now();
  std::string obstacle_;
  bool needs_even_coordinates_ = false;

 private:
  bool is_finishing_ = false;
};

/// The dataset of each address is a raw layout, or else as for open_input. They throw InputError.
std::unique_ptr<Feed> make_standard_input_feed(const Address& address);

/// Follows a raw file, an HDF5 file, or the Zarr that a stream writes.
std::unique_ptr<Feed> make_file_feed(const Address& address);

/// The axes of an input that grows. The first may have more or fewer coordinates than there are frames.
std::vector<Axis> axes_so_far(const Input& input);

/// Follows a folder or a pattern. The files in `spared` are no frames.
std::unique_ptr<Feed> make_folder_feed(const Address& address, std::vector<std::filesystem::path> spared);

}  // namespace refocal
