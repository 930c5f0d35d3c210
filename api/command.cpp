#include "api/command.hpp"

#include <nlohmann/json.hpp>

#include "engine/core/text.hpp"
#include "engine/platform/process.hpp"
#include "engine/runtime/slabs.hpp"
#include "runner/wire.hpp"

namespace refocal::api {

namespace fs = std::filesystem;

/// A running command of this library's version, which has been sent a request.
class CommandChannel final : public wire::Channel {
 public:
  /// Gets the warnings and the progress.
  using Listener = std::function<void(const Json& message)>;

  CommandChannel(const Json& request, std::vector<std::string> names, const CallerMonitor& monitor)
      : monitor_(&monitor) {
    const std::optional<fs::path> command = find_command();
    if (!command) {
      throw RunError(text("files need the refocal command, which is neither near {} nor on the path",
                          platform::own_binary().string()));
    }
    names.insert(names.begin(), {"serve", "--"});
    child_ = platform::start(*command, names, [this] { monitor_->poll(); });
    const std::string mismatch =
        text("{} is not the refocal command of this library, whose version is {}", command->string(), REFOCAL_VERSION);
    Json hello;
    try {
      hello = receive();
    } catch (const RunError& error) {
      throw RunError(text("{}, or it cannot start ({})", mismatch, error.what()));
    }
    if (!wire::is_of_this_version(hello)) throw RunError(text("{}; it says {}", mismatch, to_text(hello)));
    send(request);
  }

  /// The monitor is asked whether to stop while the command is waited for.
  void watch_with(const CallerMonitor& monitor) { monitor_ = &monitor; }
  void listen_with(Listener listener) { listener_ = std::move(listener); }

  Json expect(std::string_view type) override {
    for (;;) {
      Json message = receive();
      if (message["type"] == "error") wire::throw_error_in(message);
      if (message["type"] != "warning" && message["type"] != "progress") return checked(std::move(message), type);
      if (listener_) listener_(message);
    }
  }

 private:
  void read(std::span<std::byte> bytes) override {
    if (child_->read(bytes) == bytes.size()) return;
    const auto [status, errors] = child_->wait();
    const std::string ending = status < 0 ? text("signal {}", -status) : text("status {}", status);
    throw RunError(
        text("the refocal command ended with {}{}{}", ending, errors.empty() ? "" : ": ", printable(trimmed(errors))));
  }

  void write(std::span<const std::byte> bytes) override {
    // A command that takes no more has failed, and its last message says why.
    if (!child_->write(bytes)) expect("error");
  }

  const CallerMonitor* monitor_;
  Listener listener_;
  std::unique_ptr<platform::Child> child_;
};

std::optional<fs::path> find_command() {
  const fs::path folder = platform::own_binary().parent_path();
  // MATLAB's installer may drop the right to execute from a toolbox's files.
  std::error_code ignored;
  if ((fs::status(folder / "refocal", ignored).permissions() & fs::perms::owner_exec) == fs::perms::none)
    fs::permissions(folder / "refocal", fs::perms::owner_exec, fs::perm_options::add, ignored);
  return platform::find_program("refocal", {folder, folder.parent_path() / "bin"});
}

OpenDataset::OpenDataset(const std::string& address, const CallerMonitor& monitor)
    : command_(std::make_unique<CommandChannel>(wire::greeting("read"), std::vector{address}, monitor)) {
  command_->listen_with(
      [this](const Json& warning) { header_.warnings.push_back(warning.at("message").get<std::string>()); });
  const Json array = command_->expect("array");
  header_.spec = wire::spec_in(array);
  header_.layout = wire::layout_in(array);
  header_.files = wire::files_in(command_->expect_text("files"));
  header_.axes = wire::axes_in(command_->expect_text("axes"));
  header_.unit = command_->expect_text("unit");
}

OpenDataset::~OpenDataset() = default;

void OpenDataset::read(const Region& part, std::byte* into, const CallerMonitor& monitor,
                       std::optional<Index> cached_chunks) {
  if (is_empty(part)) return;
  // After a failure the two sides may be out of step, so the command is kept only if this succeeds.
  std::unique_ptr<CommandChannel> command = std::move(command_);
  if (!command) throw RunError("an earlier read of this dataset has failed");
  command->watch_with(monitor);
  command->send(wire::region_message(part, cached_chunks));
  command->expect_data(std::span(into, element_count(shape_of(part)) * header_.spec.dtype.bytes()));
  command_ = std::move(command);
}

void OpenDataset::read_all(Sink& sink, const CallerMonitor& monitor, const std::function<void(Index)>& progress) {
  const std::optional<Storage<std::byte>> storage = sink.storage();
  std::vector<std::byte> staged;
  CallingThread thread;
  Index done = 0;
  for_each_slab(whole(header_.spec.shape), [&](const Region& slab) {
    const Index bytes = element_count(shape_of(slab)) * header_.spec.dtype.bytes();
    if (storage) {
      read(slab, storage->data + done, monitor);
    } else {
      staged.resize(bytes);
      read(slab, staged.data(), monitor);
      sink.write({staged.data(), slab}, thread);
    }
    done += bytes;
    if (progress) progress(done);
  });
}

void write_dataset(Source& source, const fs::path& file, const CallerMonitor& monitor) {
  CommandChannel command(wire::greeting("write"), {file.string()}, monitor);
  command.send(wire::array_message(source.spec()));
  read_in_slabs(source, [&](std::span<const std::byte> bytes) { command.send("data", bytes); });
  command.expect("done");
}

std::string ask_for_pipeline(const fs::path& result) {
  const CallerMonitor none(nullptr);
  return CommandChannel(wire::greeting("pipeline"), {result.string()}, none).expect_text("pipeline");
}

std::string run_command(const fs::path& pipeline, const FileRun& run, CallerMonitor& monitor) {
  Json request = wire::greeting("run");
  request["force"] = run.force;
  request["resume"] = run.resume;
  CommandChannel command(request, {pipeline.string(), run.input, run.output}, monitor);
  command.listen_with([&](const Json& message) {
    if (message.at("type") == "progress")
      return monitor.progress(message.at("done").get<Index>(), message.at("total").get<Index>());
    monitor.warn(message.contains("place") ? "pipeline" : "data", message.at("message").get<std::string>());
  });
  return command.expect_text("report");
}

}  // namespace refocal::api
