#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "engine/core/interface.hpp"
#include "io/common/codecs.hpp"

struct tiff;

namespace refocal::tiff {

/// libtiff's codecs and predictors, set up for a page of a file, for one thread. Failures throw InputError.
class Decoder final : public Interface {
 public:
  explicit Decoder(const std::filesystem::path& path);

  /// libtiff passes over the predictor of most codecs, with which tifffile writes one all the same.
  static bool undoes_predictor(Index compression);

  /// Decodes a strip or tile of the page that `directory` describes, and may overwrite `stored`. Samples of whole bytes
  /// come out in this machine's order.
  void decode(Index directory, Index block, Bytes stored, Bytes decoded);

 private:
  void go_to(Index directory);
  void require(bool succeeded) const;

  std::string error_;
  std::unique_ptr<::tiff, void (*)(::tiff*)> handle_;
  Index directory_ = 0;
};

}  // namespace refocal::tiff
