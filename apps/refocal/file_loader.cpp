#include "apps/refocal/file_loader.hpp"

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/graph/graph.hpp"
#include "engine/runtime/memory_endpoint.hpp"
#include "io/hdf5/input_attributes.hpp"
#include "io/hdf5/provenance.hpp"
#include "io/hdf5/result_layout.hpp"
#include "pipeline/document.hpp"
#include "pipeline/migration.hpp"
#include "pipeline/pipeline_file.hpp"

namespace refocal::app {
namespace {

namespace fs = std::filesystem;

constexpr Index kMaxDigestedBytes = 256 * kMiB;
constexpr Index kMaxRecordedBytes = 16 * kMiB;

Value without_engine(Value document) {
  std::erase_if(document.items, [](const Value& table) { return table.key == "engine"; });
  return document;
}

/// It starts with ./ or ../, by which a reader knows it for a path. A file that is a link keeps its own name.
fs::path relative_name(const fs::path& file, const fs::path& folder) {
  const fs::path way = relative(absolute(file).parent_path(), folder);
  return (way.empty() || way == "." || *way.begin() == ".." ? way : "." / way) / file.filename();
}

std::string recorded_name(const TypedInput& array, const fs::path& folder) {
  const fs::path& file = array.address.file;
  // librefocal passes a caller's array in a file that is gone after the run.
  if (file.filename().string().starts_with(platform::kTemporaryPrefix)) return ":/an_array_too_large_to_record";
  return array.under_name(file.empty() ? file : relative_name(file, folder));
}

}  // namespace

Input FileLoader::open_input(const TypedInput& typed) {
  Input input = open_and_note(typed);
  digest_files(typed, input);
  // A run of format 1 then knows it as another input, and none of its chunks are used.
  if (is_in_hdf5(input.address) && hdf5::may_be_read_differently(input.address)) streamed_.add("unpacked");
  return input;
}

std::unique_ptr<Source> FileLoader::open(const std::string& address, const fs::path& folder) {
  return open_named(address, folder, kMaxDigestedBytes).source;
}

LabelledSource FileLoader::open_further_input(const std::string& address, const fs::path& folder) {
  // Only what is copied into the result is read beforehand, so that every input is read once.
  return open_named(address, folder, kMaxRecordedBytes);
}

LabelledSource FileLoader::open_named(const std::string& address, const fs::path& folder, Index max_digested) {
  const TypedInput typed = TypedInput::parse(address, {}, folder);
  Input input = open_and_note(typed);
  const auto [entry, is_new] =
      recorded_as_.emplace(std::pair(folder, address), TypedInput{input.address, typed.selection});
  const ArraySpec spec = input.source->spec();
  if (spec.bytes() > max_digested) {
    digest_files(typed, input);
    return {std::move(input.source), std::move(input.axes)};
  }
  const bool is_small = spec.bytes() <= kMaxRecordedBytes;
  const auto kept = std::make_shared<std::vector<std::byte>>();
  content_.add(spec.describe());
  pour_out(*input.source, [&](ConstBytes bytes) {
    content_.add({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    if (is_small) kept->insert(kept->end(), bytes.begin(), bytes.end());
  });
  if (!is_small) return {std::move(input.source), std::move(input.axes)};
  if (is_new) {
    entry->second = {{.dataset = hdf5::recorded_array_name(arrays_.size())}};
    arrays_.push_back({spec, *kept});
  }
  return {std::make_unique<MemorySource>(spec, kept->data(), MemoryKind::pageable, kept), std::move(input.axes)};
}

std::string FileLoader::read_text(const fs::path& file) {
  std::string content = ArrayLoader::read_text(file);
  content_.add(content);
  texts_.push_back(file);
  files_.push_back(file);
  return content;
}

Input FileLoader::open_and_note(const TypedInput& typed) {
  Input input = typed.open();
  files_.insert(files_.end(), input.files.begin(), input.files.end());
  warnings_.insert(warnings_.end(), input.warnings.begin(), input.warnings.end());
  return input;
}

void FileLoader::digest_files(const TypedInput& typed, const Input& input) {
  streamed_.add(hdf5::as_result(input.address).dataset).add(typed.selection).add(input.source->spec().describe());
  for (const fs::path& file : input.files) {
    // librefocal writes a caller's array anew for each run, under a name that has a digest of its content.
    if (const std::string name = file.filename().string();
        name.starts_with(text("{}pipeline.", platform::kTemporaryPrefix))) {
      streamed_.add(name);
      continue;
    }
    const platform::FileFacts& facts = opened_[file] = platform::facts_of(file);
    streamed_.add(text("{} {} {}", facts.number, facts.written, facts.touched));
  }
}

RunIdentity FileLoader::identify(const Value& document, std::optional<Scalar> precision) const {
  // With the format, so that it is never taken for the digest of a pipeline whose defaults were others.
  return {Digest().add(text("{} {}", hdf5::kResultFormat, digest(with_defaults(document), precision))).hex(),
          streamed_.hex()};
}

FormerIdentity FileLoader::identify_as_format_1(const Value& document, std::optional<Scalar> precision) const {
  FormerIdentity former;
  for (const Value& spelling : spellings_in_format_1(document)) former.pipelines.push_back(digest(spelling, precision));
  if (const std::vector<std::string> changed = changed_defaults(document); !changed.empty())
    former.old_defaults = "--set " + join(changed, " --set ");
  return former;
}

std::string FileLoader::digest(Value document, std::optional<Scalar> precision) const {
  forget_addresses(document);
  return Digest(content_)
      .add(format_document(without_engine(document)))
      .add(precision ? DType{*precision}.name() : "auto")
      .hex();
}

void FileLoader::forget_addresses(Value& value) const {
  if (recorded_as_.contains({value.origin.folder, value.text}) || contains(texts_, value.origin.folder / value.text))
    value.text.clear();
  for (Value& item : value.items) forget_addresses(item);
}

void FileLoader::record(const Value& document, std::optional<Scalar> precision, const fs::path& result,
                        Provenance& provenance) const {
  Value recorded = with_defaults(without_engine(document));
  std::error_code ignored;  // It is reported when the result is opened.
  make_portable(recorded, weakly_canonical(fs::current_path() / result, ignored).parent_path());
  const char* const word = precision == Scalar::float64 ? "double" : "single";
  set_text(recorded, "engine.precision", precision ? word : "auto", {});
  provenance.pipeline = format_document(recorded);
  provenance.arrays = arrays_;
}

void FileLoader::make_portable(Value& value, const fs::path& folder) const {
  if (const auto found = recorded_as_.find({value.origin.folder, value.text}); found != recorded_as_.end()) {
    value.text = recorded_name(found->second, folder);
  } else if (const fs::path file = value.origin.folder / value.text; contains(texts_, file)) {
    value.text = relative_name(file, folder).string();
  }
  for (Value& item : value.items) make_portable(item, folder);
}

void FileLoader::check_unchanged() const {
  for (const auto& [file, facts] : opened_) {
    if (!exists(file)) continue;
    // A file that was replaced or removed is still read as it was.
    if (const platform::FileFacts now = platform::facts_of(file);
        now.number == facts.number && now.written != facts.written)
      throw RunError(text("{} was changed during the run, so the result is not kept", file.string()));
  }
}

}  // namespace refocal::app
