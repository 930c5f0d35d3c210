#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace refocal::app {

// Each prints one line, with control codes escaped: names come from files, and must stay text.

/// On stdout.
void say(std::string_view line);

/// On stderr, after "refocal: ".
void tell(std::string_view line);

/// Tells the first line, and prints the others below it.
void tell_lines(const std::string& lines);

/// Says rows with their cells lined up.
void say_table(const std::vector<std::vector<std::string>>& rows);

/// From now on, none of these prints.
void fall_silent();

/// Throws Interrupted if the user has asked to stop.
void poll_interrupt();

}  // namespace refocal::app
