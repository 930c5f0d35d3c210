#include "api/command.hpp"

#include <sstream>

#include "engine/core/text.hpp"
#include "engine/runtime/scan.hpp"
#include "runner/wire.hpp"

namespace refocal::api {
namespace {

namespace fs = std::filesystem;

std::unique_ptr<platform::Child> start_command(const std::vector<std::string>& arguments, std::function<void()> poll) {
  const std::optional<fs::path> command = find_command();
  if (!command)
    throw RunError(text("files need the refocal command, which is neither near {} nor on the path",
                        platform::own_binary().string()));
  return platform::start(*command, arguments, std::move(poll));
}

/// Throws what the exit status stands for.
void finish(platform::Child& child) {
  constexpr std::string_view kPrefix = "refocal: ";
  const auto [status, errors] = child.wait();
  if (status == 0) return;
  if (status == 130) throw Interrupted();
  // Warnings may come before the error.
  std::string message = errors.substr(errors.rfind(text("\n{}", kPrefix)) + 1);
  message.erase(message.find_last_not_of('\n') + 1);
  if (!message.starts_with(kPrefix))
    throw RunError(text("the refocal command ended with status {}: {}", status, message));
  if (status == 2) throw InputError(message.substr(kPrefix.size()));
  throw RunError(message.substr(kPrefix.size()));
}

void receive(platform::Child& child, std::span<std::byte> bytes) {
  if (child.read(bytes) == bytes.size()) return;
  finish(child);
  throw RunError("the refocal command sent too little");
}

std::optional<std::string> read_line(platform::Child& child) {
  std::string line;
  for (std::byte next{}; child.read({&next, 1}) == 1; line += static_cast<char>(next)) {
    if (static_cast<char>(next) == '\n') return line;
  }
  return std::nullopt;
}

}  // namespace

std::optional<fs::path> find_command() {
  const fs::path folder = platform::own_binary().parent_path();
  return platform::find_program("refocal", {folder, folder.parent_path() / "bin"});
}

IncomingDataset::IncomingDataset(const std::string& address, const CallerMonitor& monitor)
    : monitor_(std::make_shared<const CallerMonitor*>(&monitor)),
      child_(start_command({"send", "--", address}, [current = monitor_] { (*current)->poll(); })) {
  WireHeader header;
  receive(*child_, std::as_writable_bytes(std::span(&header, 1)));
  spec_ = header.spec();
  std::string names(header.names_bytes, '\0');
  receive(*child_, std::as_writable_bytes(std::span(names)));
  std::istringstream list(names);
  for (std::string name; std::getline(list, name, '\0');) files_.emplace_back(name);
}

void IncomingDataset::read_into(Sink& sink, const CallerMonitor& monitor, const std::function<void(Index)>& progress) {
  const std::unique_ptr<platform::Child> child = std::move(child_);
  if (!child) throw InputError("a job that reads a dataset runs only once");
  *monitor_ = &monitor;
  Index done = 0;
  pour_in(sink, [&](std::span<std::byte> bytes) {
    receive(*child, bytes);
    if (progress) progress(done += std::ssize(bytes));
  });
  finish(*child);
}

void write_dataset(Source& source, const fs::path& file, const CallerMonitor& monitor) {
  const auto child = start_command({"receive", "--", file.string()}, [&] { monitor.poll(); });
  const auto send = [&](std::span<const std::byte> bytes) {
    if (child->write(bytes)) return;
    finish(*child);
    throw RunError("the refocal command took too little");
  };
  const WireHeader header = WireHeader::of(source.spec());
  send(std::as_bytes(std::span(&header, 1)));
  pour_out(source, send);
  finish(*child);
}

std::string ask_for_pipeline(const fs::path& result) {
  const auto child = start_command({"info", "--pipeline", "--", result.string()}, [] {});
  read_line(*child);  // A remark, with names that need not be UTF-8.
  std::string toml;
  while (const std::optional<std::string> line = read_line(*child)) toml += *line + '\n';
  finish(*child);
  return toml;
}

std::string run_command(const fs::path& pipeline, const FileRun& run, CallerMonitor& monitor) {
  std::vector<std::string> arguments{"run", "--json",          "--quiet", "--progress-lines",
                                     "--",  pipeline.string(), run.input, run.output};
  if (run.force) arguments.insert(arguments.begin() + 1, "--force");
  if (run.resume) arguments.insert(arguments.begin() + 1, "--resume");
  const auto child = start_command(arguments, [&] { monitor.poll(); });
  std::string report;
  while (const std::optional<std::string> line = read_line(*child)) {
    Index done = 0;
    if (Index total = 0; std::istringstream(*line) >> done >> total) {
      monitor.progress(done, total);
    } else {
      report = *line;
    }
  }
  finish(*child);
  return report;
}

}  // namespace refocal::api
