#pragma once

#include <span>

#include "api/caller_array.hpp"

namespace refocal::api {

/// What a refocal_decoder is.
class CallerDecoder final : public Interface {
 public:
  /// Throws InputError.
  CallerDecoder(const refocal_array& stored, std::span<const refocal_link> links, refocal_lookup lookup);

  [[nodiscard]] const refocal_array& values() const { return values_; }
  [[nodiscard]] bool is_scaled() const { return is_scaled_; }

 private:
  /// Null if the stored numbers are the values.
  std::unique_ptr<Source> converted_;
  refocal_array values_{};
  bool is_scaled_ = false;
};

}  // namespace refocal::api
