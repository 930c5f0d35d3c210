#pragma once

#include <string>
#include <utility>

#include "engine/core/error.hpp"

namespace refocal::cuda {

/// The machine lacks something that a GPU needs. The doctor shows the cause and the remedy apart.
class SetUpError : public RunError {
 public:
  SetUpError(std::string cause, std::string remedy)
      : RunError(cause + ". " + remedy), cause_(std::move(cause)), remedy_(std::move(remedy)) {}

  [[nodiscard]] const std::string& cause() const { return cause_; }
  /// What the user should do, in whole sentences.
  [[nodiscard]] const std::string& remedy() const { return remedy_; }

 private:
  std::string cause_;
  std::string remedy_;
};

}  // namespace refocal::cuda
