#include "api/files.hpp"

#include <algorithm>
#include <array>
#include <fstream>

#include "api/command.hpp"
#include "engine/core/digest.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/file.hpp"
#include "engine/platform/paths.hpp"
#include "engine/runtime/slabs.hpp"
#include "pipeline/document.hpp"
#include "pipeline/options/text_file.hpp"
#include "pipeline/pipeline.hpp"
#include "pipeline/pipeline_file.hpp"

namespace refocal::api {
namespace {

namespace fs = std::filesystem;

/// Files and folders that are removed with this.
class Temporaries final : public Interface {
 public:
  ~Temporaries() override {
    for (const fs::path& path : paths) platform::remove_tree(path);
  }

  std::vector<fs::path> paths;
};

/// An array's file is named by its content, so that saving again harms no copy of the earlier pipeline file, nor that
/// file if it fails.
fs::path file_for(Source& array, const fs::path& pipeline) {
  Digest digest;
  digest.add(array.spec().describe());
  read_in_slabs(array, [&](std::span<const std::byte> bytes) { digest.add(bytes); });
  return fs::path(pipeline).replace_extension(digest.hex() + ".h5");
}

/// Puts each of the caller's arrays into a file beside the pipeline file, and names that instead. Those that are new go
/// to `made`.
void write_arrays(Document& document, const fs::path& pipeline, Temporaries& made, const CallerMonitor& monitor) {
  for_each_address(document.value, [&](Value& reference) {
    const auto array = document.arrays.find(reference.text);
    if (array == document.arrays.end()) return;
    const std::unique_ptr<Source> source = array->second.source();
    const fs::path holder = file_for(*source, pipeline);
    if (!exists(holder)) made.paths.push_back(holder);
    write_dataset(*source, holder, monitor);
    platform::copy_access(pipeline, holder);
    reference.text = holder.string() + ":/data";
  });
}

/// Names files from the pipeline's folder, so that they move with it and the folders above both stay untold.
void make_relative(Document& document, const fs::path& folder) {
  const std::string lead = (folder / "").string();
  const fs::path below = platform::below_root(folder);
  const std::string top = (platform::root_of(folder) / (below.empty() ? below : *below.begin()) / "").string();
  for_each_address(document.value, [&](Value& reference) {
    if (reference.text.starts_with(lead) && reference.text != lead) {
      reference.text.erase(0, lead.size());
    } else if (reference.key != "scratch" && reference.text.starts_with(top)) {
      reference.text = platform::relative_path(reference.text, folder).string();
    }
  });
}

void write_text(const Document& document, const fs::path& file, const fs::path& shown) {
  std::ofstream stream(file, std::ios::binary);
  if (!(stream << format_document(document.value) << std::flush)) throw RunError("cannot write " + shown.string());
}

/// Looks for a folder, or the signature of a format in which results are stored.
bool is_result_file(const fs::path& file) {
  using namespace std::string_view_literals;
  std::error_code ignored;
  if (is_directory(file, ignored)) return true;
  std::string head(10, ' ');
  // A pipe would lose what is read from it.
  if (is_regular_file(file, ignored)) std::ifstream(file, std::ios::binary).read(head.data(), std::ssize(head));
  return std::ranges::any_of(std::array{"\x89HDF"sv, "MATLAB 7.3"sv, "\x93NUMPY"sv, "II*\0"sv, "II+\0"sv},
                             [&](std::string_view signature) { return head.starts_with(signature); });
}

/// A slip of the name must not turn a scan into a few lines of TOML.
void refuse_other_content(const fs::path& file) {
  if (!exists(file)) return;
  try {
    for (const Value& table : read_document(file).items) {
      if (std::ranges::count(top_level_keys(), table.key, &Option::name) == 0)
        table.fail(text("it has the key {}", table.key));
    }
  } catch (const InputError& error) {
    throw InputError(text("will not replace {}, which is no pipeline file ({})", file.string(), error.what()));
  }
}

}  // namespace

std::string read_pipeline_text(const fs::path& file) {
  return is_result_file(file) ? ask_for_pipeline(file) : read_text_file(file, "the pipeline");
}

void save(Document document, const fs::path& file, const CallerMonitor& monitor) {
  if (file.empty()) throw InputError("a file's name is empty");
  const fs::path target = platform::real_path(file);
  if (const std::string cause = platform::obstacle_to_writing(target); !cause.empty())
    throw InputError(text("cannot write {}: {}", file.string(), cause));
  refuse_other_content(target);
  Temporaries made;
  write_arrays(document, target, made, monitor);
  make_relative(document, target.parent_path());
  const fs::path temporary = made.paths.emplace_back(
      platform::create_unique_file(target.parent_path(), platform::kTemporaryPrefix,
                                   exists(target) ? platform::Access::owner_only : platform::Access::usual));
  write_text(document, temporary, target);
  platform::sync(temporary);
  platform::copy_access(target, temporary);
  platform::rename_path(temporary, target);
  made.paths.clear();
}

std::string run_file(Document document, const FileRun& run, CallerMonitor& monitor) {
  Temporaries made;
  const fs::path pipeline = made.paths.emplace_back(platform::create_private_folder(
                                platform::absolute_path(fs::temp_directory_path()), platform::kTemporaryPrefix)) /
                            text("{}pipeline", platform::kTemporaryPrefix);
  write_arrays(document, pipeline, made, monitor);
  write_text(document, pipeline, pipeline);
  return run_command(pipeline, run, monitor);
}

}  // namespace refocal::api
