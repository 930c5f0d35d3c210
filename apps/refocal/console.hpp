#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/index.hpp"
#include "engine/core/interface.hpp"

namespace refocal::app {

// Each prints one line, with control codes escaped: names come from files, and must stay text.

/// Prints on stdout.
void say(std::string_view line);

/// Prints on stderr, after "refocal: ".
void tell(std::string_view line);

/// Tells the first line, and prints the others below it.
void tell_lines(const std::string& lines);

/// Says rows with their cells lined up.
void say_table(const std::vector<std::vector<std::string>>& rows);

/// Says how many chunks are done, and how many there are.
void say_progress(Index done, Index total);

/// While one of these lasts, what would be said goes to its functions instead.
struct Redirection final : Interface {
  Redirection(std::function<void(std::string_view)> on_line, std::function<void(Index, Index)> on_progress);
  ~Redirection() override;

  std::function<void(std::string_view line)> take_line;
  std::function<void(Index done, Index total)> take_progress;
};

/// From now on, nothing is said or told.
void fall_silent();

/// Throws Interrupted if the user has asked to stop.
void poll_interrupt();

}  // namespace refocal::app
