#include "apps/refocal/wire.hpp"

#include <nlohmann/json.hpp>

#include <cstdio>

#include "apps/refocal/console.hpp"
#include "apps/refocal/request.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/platform.hpp"
#include "engine/platform/tbb_executor.hpp"
#include "engine/runtime/slabs.hpp"
#include "io/formats/hdf5/output/result_file.hpp"
#include "pipeline/pipeline_file.hpp"
#include "runner/wire.hpp"

namespace refocal::app {
namespace {

class StandardChannel final : public wire::Channel {
 public:
  /// Waits for the library's next message, or for its end.
  static bool has_more() { return std::ungetc(std::getc(stdin), stdin) != EOF; }

 private:
  void read(std::span<std::byte> bytes) override {
    if (std::fread(bytes.data(), 1, bytes.size(), stdin) != bytes.size())
      throw RunError("standard input ends too early");
  }

  void write(std::span<const std::byte> bytes) override {
    if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size() || std::fflush(stdout) != 0)
      throw RunError("cannot write to standard output");
  }
};

/// All whose change may change the array.
std::vector<std::filesystem::path> watched_paths(const Input& input) {
  std::vector<std::filesystem::path> paths = input.files;
  if (!input.frames) return paths;
  paths.insert(paths.end(), input.frames->folders().begin(), input.frames->folders().end());
  for (Index frame = 0; frame < input.frames->count(); ++frame) paths.push_back(input.frames->path(frame));
  return paths;
}

void serve_read(StandardChannel& library, const std::string& address) {
  const Input input = TypedInput::parse(address).open();
  Source& source = *input.source;
  for (const std::string& warning : input.warnings) library.send(wire::warning_message(warning));
  library.send(wire::array_message(source.spec(), source.chunk_layout()));
  library.send_text("files", wire::files_payload(watched_paths(input)));
  library.send_text("axes", wire::axes_payload(input.axes));
  library.send_text("unit", unit_at(input.address));

  // Only decoding is worth further threads.
  const bool decodes = source.is_concurrent() && !source.chunk_layout().storage_chunk.empty();
  const std::unique_ptr<Executor> executor =
      decodes ? make_tbb_executor(available_threads()) : std::make_unique<CallingThread>();
  std::vector<std::byte> bytes;
  while (StandardChannel::has_more()) {
    const Json request = library.expect("region");
    const Region region = wire::region_in(request, source.spec().shape);
    if (request.contains("cached_chunks")) source.cache_chunks(request["cached_chunks"].get<Index>());
    bytes.resize(element_count(shape_of(region)) * source.spec().dtype.bytes());
    source.read(region, {bytes.data(), region}, *executor);
    library.send("data", bytes);
  }
}

void serve_write(StandardChannel& library, const std::string& file) {
  platform::catch_interrupts();
  hdf5::ResultFile result({file}, {wire::spec_in(library.expect("array"))}, {.force = true});
  write_in_slabs(result.sink(), [&](std::span<std::byte> bytes) { library.expect_data(bytes); });
  result.commit();
  library.send({{"type", "done"}});
}

void serve_pipeline(StandardChannel& library, const std::string& result) {
  const std::optional<Value> document = recorded_pipeline(result);
  if (!document) throw InputError(text("{} records no pipeline", result));
  library.send_text("pipeline", format_document(*document));
}

void serve_run(StandardChannel& library, const Json& request, const std::vector<std::string>& names) {
  RunArguments arguments;
  arguments.pipeline = names[0];
  arguments.inputs = {names[1]};
  arguments.output = names[2];
  arguments.force = request.value("force", false);
  arguments.resume = request.value("resume", false);
  arguments.json = arguments.quiet = arguments.progress_lines = true;
  Json report;
  const Redirection redirection(
      [&](std::string_view line) { report = Json::parse(line); },
      [&](Index done, Index total) { library.send({{"type", "progress"}, {"done", done}, {"total", total}}); });
  run(arguments);
  // The caller never saw the file whose lines the warnings name, so the report has them without their places.
  for (Json& warning : report["warnings"]) {
    const Json message = wire::warning_message(warning.get<std::string>(), arguments.pipeline);
    library.send(message);
    warning = message["message"];
  }
  library.send_text("report", to_text(report));
}

}  // namespace

void serve(const std::vector<std::string>& names) {
  StandardChannel library;
  library.send(wire::greeting("hello"));
  const Json request = library.receive();
  const auto asks_for = [&](const char* type, std::size_t count) {
    return request["type"] == type && names.size() == count;
  };
  try {
    if (!wire::is_of_this_version(request))
      throw RunError("librefocal and the refocal command are of different versions");
    if (asks_for("read", 1)) return serve_read(library, names[0]);
    if (asks_for("write", 1)) return serve_write(library, names[0]);
    if (asks_for("pipeline", 1)) return serve_pipeline(library, names[0]);
    if (asks_for("run", 3)) return serve_run(library, request, names);
    throw RunError("the refocal command knows no such request");
  } catch (const std::exception& error) {
    library.send(wire::error_message(error, asks_for("run", 3) ? names[0] : ""));
    throw;
  }
}

}  // namespace refocal::app
