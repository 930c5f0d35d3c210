#include "api/files.hpp"

#include <nlohmann/json.hpp>

#include <fstream>

#include "api/command.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/file.hpp"
#include "stages/fronts/report.hpp"
#include "stages/pipeline_file.hpp"

namespace refocal::api {
namespace {

namespace fs = std::filesystem;

/// A new, empty file. It is removed with this, and so is all else that has been named after it.
class TemporaryFile final : public Interface {
 public:
  explicit TemporaryFile(const fs::path& folder) : path_(platform::create_unique_file(folder, "refocal-partial-")) {}

  ~TemporaryFile() override {
    std::error_code ignored;
    fs::remove(path_, ignored);
    for (const fs::path& companion : companions) fs::remove(companion, ignored);
  }

  [[nodiscard]] const fs::path& path() const { return path_; }

  std::vector<fs::path> companions;

 private:
  fs::path path_;
};

/// Named by its content, so that saving again harms no copy of the earlier pipeline file, nor that file if it fails.
fs::path file_for(Source& array, const fs::path& pipeline) {
  const std::hash<std::string_view> hash;
  std::size_t digest = hash(array.spec().describe());
  pour_out(array, [&](std::span<const std::byte> bytes) {
    digest = 31 * digest + hash({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  });
  return fs::path(pipeline).replace_extension(text("{:016x}.h5", digest));
}

/// Writes into `temporary` the text for a pipeline file at `file`, and its arrays beside that.
void write(Document document, const fs::path& file, TemporaryFile& temporary, const CallerMonitor& monitor) {
  const std::string folder = (file.parent_path() / "").string();
  document.for_each_reference([&](Value& reference) {
    if (const auto array = document.arrays.find(reference.text); array != document.arrays.end()) {
      const std::unique_ptr<Source> source = array->second.source();
      const fs::path holder = file_for(*source, file);
      if (!exists(holder)) temporary.companions.push_back(holder);
      write_dataset(*source, holder, monitor);
      reference.text = holder.string() + ":/data";
    }
    // What lies in the pipeline's folder moves with it.
    if (reference.text.starts_with(folder) && reference.text != folder) reference.text.erase(0, folder.size());
  });
  std::ofstream stream(temporary.path(), std::ios::binary);
  if (!(stream << format_document(document.value) << std::flush)) throw RunError("cannot write " + file.string());
}

/// A slip of the name must not turn a scan into a few lines of TOML.
void refuse_other_content(const fs::path& file) {
  if (!exists(file)) return;
  try {
    for (const Value& table : read_document(file).items) {
      if (table.key != "engine" && table.key != "stage") table.fail(text("it has the key {}", table.key));
    }
  } catch (const InputError& error) {
    throw InputError(text("will not replace {}, which is no pipeline file ({})", file.string(), error.what()));
  }
}

/// The caller never saw the file whose lines the command names.
std::string without_place(std::string message, const fs::path& pipeline) {
  if (message.starts_with(pipeline.string())) message.erase(0, message.find(' ', pipeline.string().size()) + 1);
  return message;
}

}  // namespace

void save(Document document, const fs::path& file, const CallerMonitor& monitor) {
  if (file.empty()) throw InputError("a file's name is empty");
  const fs::path target = fs::weakly_canonical(fs::absolute(file));
  refuse_other_content(target);
  TemporaryFile temporary(target.parent_path());
  write(std::move(document), target, temporary, monitor);
  platform::sync(temporary.path());
  fs::rename(temporary.path(), target);
  temporary.companions.clear();
}

std::string run_file(Document document, const FileRun& run, CallerMonitor& monitor) {
  TemporaryFile pipeline(fs::absolute(fs::temp_directory_path()));
  write(std::move(document), pipeline.path(), pipeline, monitor);
  Json report;
  try {
    report = Json::parse(run_command(pipeline.path(), run, monitor));
  } catch (const InputError& error) {
    throw InputError(without_place(error.what(), pipeline.path()));
  }
  for (Json& warning : report["warnings"]) {
    const std::string message = without_place(warning, pipeline.path());
    monitor.warn(message == warning.get<std::string>() ? "data" : "pipeline", message);
    warning = message;
  }
  return to_text(report);
}

}  // namespace refocal::api
