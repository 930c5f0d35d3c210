#include <algorithm>

#include "apps/refocal/commands.hpp"
#include "apps/refocal/console.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/paths.hpp"
#include "engine/platform/process.hpp"
#include "io/formats/hdf5/filters.hpp"
#include "io/formats/hdf5/storage.hpp"
#include "runner/diagnosis.hpp"
#include "runner/installation.hpp"

namespace refocal::app {
namespace {

namespace fs = std::filesystem;

Check check_filters() {
  std::vector<std::string> present;
  std::vector<std::string> absent;
  for (const auto& [name, available] : hdf5::survey_filters()) (available ? present : absent).push_back(name);
  Check check{"HDF5", text("{}, with the filters {}", hdf5::library_version(), join(present))};
  if (!absent.empty()) check.remedy = text("For files that use {}: {}.", join(absent), hdf5::kFilterAdvice);
  return check;
}

void check_matlab_hosts(std::vector<Check>& checks) {
  const std::optional<fs::path> matlab = platform::find_program("matlab");
  const std::optional<fs::path> octave = platform::find_program("octave-cli");
  if (!matlab && !octave) {
    checks.push_back({"MATLAB or Octave", "neither is on the path", "To call Refocal from one, see docs/matlab.md."});
    return;
  }
  if (matlab) checks.push_back({"MATLAB", matlab->string()});
  if (!octave) return;
  // Only Octave's gateway is compiled on the user's machine.
  const bool builds = platform::find_program("mkoctfile").has_value();
  checks.push_back({"Octave", octave->string() + (builds ? "" : ", without mkoctfile"),
                    builds ? "" : "Install the package octave-dev."});
  const std::optional<fs::path> compiler = platform::find_program("g++");
  checks.push_back(
      compiler ? Check{"MEX compiler", platform::real_path(*compiler).string()}
               : Check{"MEX compiler", "g++ is not on the path", "Install the package g++, and run refocal_setup."});
}

}  // namespace

bool doctor() {
  std::vector<Check> checks = diagnose();
  checks.push_back(check_files(platform::own_binary()));
  checks.push_back(check_filters());
  check_matlab_hosts(checks);
  std::vector<std::vector<std::string>> rows;
  for (const Check& check : checks) {
    rows.push_back({check.subject, check.finding});
    if (!check.remedy.empty()) rows.push_back({"", "-> " + check.remedy});
  }
  say_table(rows);
  return std::ranges::none_of(checks, &Check::wrong);
}

}  // namespace refocal::app
