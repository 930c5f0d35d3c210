#include "engine/core/error.hpp"

#include "engine/core/text.hpp"

namespace refocal {

void fail_check(const char* condition, const char* file, int line) {
  throw std::logic_error(text("internal error: {} does not hold at {}:{}", condition, file, line));
}

}  // namespace refocal
