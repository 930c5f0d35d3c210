#include "apps/refocal/file_loader.hpp"

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/graph/graph.hpp"
#include "engine/platform/paths.hpp"
#include "engine/runtime/memory_endpoint.hpp"
#include "engine/runtime/slabs.hpp"
#include "io/checkpoint/format_1.hpp"
#include "io/formats/hdf5/output/input_attributes.hpp"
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
  const fs::path way = platform::relative_path(platform::absolute_path(file).parent_path(), folder);
  if (!platform::root_of(way).empty()) return way / file.filename();
  return ((way.empty() || way == "." || *way.begin() == ".." ? way : "." / way) / file.filename()).generic_string();
}

fs::path file_named_by(const Value& address) { return platform::named_in(address.origin.folder, address.text); }

std::string recorded_name(const TypedInput& array, const fs::path& folder) {
  const fs::path& file = array.address.file;
  // librefocal passes a caller's array in a file that is gone after the run.
  if (file.filename().string().starts_with(platform::kTemporaryPrefix)) return ":/an_array_too_large_to_record";
  return array.under_name(relative_name(file, folder));
}

}  // namespace

Input FileLoader::open_input(const TypedInput& typed) {
  Input input = open_and_note(typed);
  note_streamed(typed, input);
  // A run of format 1 then knows it as another input, and none of its chunks are used.
  if (input.is_calibrated || (is_in_hdf5(input.address) && hdf5::may_be_read_differently(input.address)))
    streamed_ += "unpacked";
  return input;
}

std::unique_ptr<Source> FileLoader::open(const std::string& address, const fs::path& folder) {
  Input input = open_named(address, folder, kMaxDigestedBytes, options_);
  if (input.source->spec().bytes() <= kMaxDigestedBytes) digested_.emplace_back(named_.at({folder, address}).typed);
  return std::move(input.source);
}

LabelledSource FileLoader::open_further_input(const std::string& address, const fs::path& folder) {
  // Only what is copied into the result is read beforehand, so that every input is read once.
  Input input = open_named(address, folder, kMaxRecordedBytes, small_inputs_);
  if (const std::optional<std::size_t> copy = named_.at({folder, address}).copy) {
    // Outputs may take their coordinates from it, so those are part of it.
    arrays_[*copy].axes = input.axes;
    for (const Axis& axis : input.axes) {
      small_inputs_.add(text("{} {}", axis.name, axis.unit)).add(as_bytes(std::span(axis.coordinates)));
      if (!axis.exact.empty()) small_inputs_.add(as_bytes(std::span(axis.exact)));
    }
  }
  return {std::move(input.source), std::move(input.axes)};
}

Input FileLoader::open_named(const std::string& address, const fs::path& folder, Index max_digested, Digest& digest) {
  const TypedInput typed = TypedInput::parse(address, {}, folder);
  Input input = open_and_note(typed);
  Named& named = named_.try_emplace({folder, address}, Named{{input.address, typed.selection}}).first->second;
  const ArraySpec spec = input.source->spec();
  if (spec.bytes() > max_digested) {
    note_streamed(typed, input);
    return input;
  }
  const bool is_small = spec.bytes() <= kMaxRecordedBytes;
  const auto kept = std::make_shared<std::vector<std::byte>>();
  digest.add(spec.describe());
  read_in_slabs(*input.source, [&](ConstBytes bytes) {
    digest.add(bytes);
    if (is_small) kept->insert(kept->end(), bytes.begin(), bytes.end());
  });
  if (!is_small) return input;
  if (!named.copy) {
    named.copy = arrays_.size();
    arrays_.push_back({spec, *kept});
  }
  input.source = std::make_unique<MemorySource>(spec, kept->data(), MemoryKind::pageable, kept);
  return input;
}

std::string FileLoader::unit_of(const std::string& address, const fs::path& folder) {
  return unit_at(named_.at({folder, address}).typed.address);
}

std::string FileLoader::read_text(const fs::path& file) {
  std::string content = ArrayLoader::read_text(file);
  options_.add(content);
  digested_.emplace_back(content);
  texts_.push_back(file);
  files_.push_back(file);
  return content;
}

Input FileLoader::open_and_note(const TypedInput& typed) {
  Input input = typed.open();
  files_.insert(files_.end(), input.files.begin(), input.files.end());
  if (input.frames) frames_.push_back(input.frames);
  warnings_.insert(warnings_.end(), input.warnings.begin(), input.warnings.end());
  return input;
}

void FileLoader::note_streamed(const TypedInput& typed, const Input& input) {
  streamed_ += dataset_of(input) + typed.selection + input.source->spec().describe();
  if (input.frames) streamed_ += streamed_frames_.emplace_back(input.frames)->digest();
  for (const fs::path& file : input.files) {
    // librefocal writes a caller's array anew for each run, under a name that has a digest of its content.
    if (const std::string name = file.filename().string();
        name.starts_with(text("{}pipeline.", platform::kTemporaryPrefix))) {
      streamed_ += name;
      continue;
    }
    const platform::FileFacts& facts = opened_[file] = platform::facts_of(file);
    streamed_ += text("{} {} {}", facts.number, facts.written, facts.touched);
  }
  for (const fs::path& file : input.growing_files) opened_.erase(file);
}

RunIdentity FileLoader::identify(const Value& document, std::optional<Scalar> precision) const {
  return {Digest().add(options_.hex()).add(canonical_text(with_defaults(document), precision)).hex(),
          Digest().add(small_inputs_.hex()).add(streamed_).hex()};
}

FormerIdentity FileLoader::identify_as_format_1(const Value& document, std::optional<Scalar> precision) const {
  Format1Digest options;
  for (const auto& digested : digested_) {
    if (const auto* const content = std::get_if<std::string>(&digested)) {
      options.add(*content);
      continue;
    }
    const Input array = std::get<TypedInput>(digested).open();
    options.add(array.source->spec().describe());
    read_in_slabs(*array.source,
                  [&](ConstBytes bytes) { options.add({reinterpret_cast<const char*>(bytes.data()), bytes.size()}); });
  }
  FormerIdentity former{.input = Format1Digest().add(streamed_).hex()};
  for (const Value& spelling : spellings_in_format_1(document))
    former.pipelines.push_back(Format1Digest(options).add(canonical_text(spelling, precision)).hex());
  if (const std::vector<std::string> changed = changed_defaults(document); !changed.empty())
    former.old_defaults = "--set " + join(changed, " --set ");
  return former;
}

const FileLoader::Named* FileLoader::find(const Value& address) const {
  const auto found = named_.find({address.origin.folder, address.text});
  return found == named_.end() ? nullptr : &found->second;
}

std::string FileLoader::canonical_text(const Value& document, std::optional<Scalar> precision) const {
  Value bare = without_engine(document);
  for_each_address(bare, [&](Value& address) {
    if (find(address) != nullptr || contains(texts_, file_named_by(address))) address.text.clear();
  });
  return format_document(bare) + (precision ? DType{*precision}.name() : "auto");
}

void FileLoader::record(const Value& document, const OutputFormat& format, const fs::path& result,
                        Provenance& provenance) const {
  Value recorded = with_defaults(without_engine(document));
  std::error_code ignored;  // It is reported when the result is opened.
  const fs::path folder = platform::real_path(result, ignored).parent_path();
  for_each_address(recorded, [&](Value& address) {
    if (const Named* const named = find(address)) {
      address.text = named->copy ? format.recorded_array(*named->copy).describe() : recorded_name(named->typed, folder);
    } else if (const fs::path file = file_named_by(address); contains(texts_, file)) {
      address.text = relative_name(file, folder).string();
    }
  });
  // What "auto" gave for this input would round a wider one.
  const Value* const engine = document.find("engine");
  const Value* const precision = engine != nullptr ? engine->find("precision") : nullptr;
  set_text(recorded, "engine.precision", precision != nullptr ? precision->text : "auto", {});
  provenance.pipeline = format_document(recorded);
  provenance.arrays = arrays_;
}

void FileLoader::check_unchanged() const {
  const auto refuse = [](const fs::path& file) {
    throw RunError(text("{} was changed during the run, so the result is not kept", file.string()));
  };
  for (const auto& frames : streamed_frames_) {
    for (Index frame = 0; frame < frames->count(); ++frame) {
      if (frames->has_changed(frame)) refuse(frames->path(frame));
    }
  }
  for (const auto& [file, facts] : opened_) {
    if (!exists(file)) continue;
    // A file that was replaced or removed is still read as it was.
    if (const platform::FileFacts now = platform::facts_of(file);
        now.number == facts.number && now.written != facts.written)
      refuse(file);
  }
}

}  // namespace refocal::app
