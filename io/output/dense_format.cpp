#include "io/output/dense_format.hpp"

#include <set>

#include "engine/core/text.hpp"
#include "engine/platform/names.hpp"
#include "engine/platform/paths.hpp"
#include "engine/runtime/disk_space.hpp"
#include "io/output/dense_sink.hpp"
#include "io/output/record_trailer.hpp"
#include "io/output/reserver.hpp"

namespace refocal {
namespace {

namespace fs = std::filesystem;

/// Throws InputError unless the file ends in a record.
Record require_trailer(const fs::path& file) {
  std::optional<Record> record = read_trailer(file);
  if (!record) throw InputError("Refocal did not write it, or another program has saved it since");
  return std::move(*record);
}

/// Whether the file is a finished output of this very run.
bool is_from_run(const fs::path& file, const ResultOrder& order) try {
  std::error_code ignored;
  return is_regular_file(file, ignored) && require_trailer(file).made.run == order.content.provenance.run;
} catch (const InputError&) {
  return false;
}

/// A file for each output, and one in which the readings wait for the record. The layout has two offsets for each
/// output: where its values start, and where its record will.
class DenseResultFiles final : public ResultFiles {
 public:
  DenseResultFiles(const DenseFormat& format, const ResultOrder& order, ResultPaths paths)
      : format_(format), order_(order), addresses_(format.place(order)), paths_(std::move(paths)) {}

  LaidOut create() override {
    FileLayout layout;
    for (std::size_t i = 0; i < addresses_.size(); ++i) {
      layout.offsets.push_back(format_.lay_out(path(i), shown(i), order_.content.outputs[i]));
      layout.offsets.push_back(static_cast<Index>(file_size(path(i))));
    }
    layout.file_bytes = layout.offsets.at(1);
    auto file = platform::File::sized(paths_.aside, shown(0), 0);
    for (Index offset = 0; const Reading& reading : order_.content.readings) {
      const std::span<const std::byte> values = as_bytes(std::span(reading.values));
      file.write(offset, values.data(), std::ssize(values));
      offset += std::ssize(values);
    }
    file.close();
    return {layout};
  }

  void open(const FileLayout& layout) override {
    offsets_ = layout.offsets;
    REFOCAL_CHECK(offsets_.size() == 2 * addresses_.size());
    for (std::size_t i = 0; i < addresses_.size(); ++i) {
      // A kill may have come after a further output took its name, and before the main one did.
      if (i > 0 && !exists(path(i)) && is_from_run(addresses_[i].file, order_))
        platform::rename_path(platform::real_path(addresses_[i].file), path(i));
      add_file(path(i), shown(i), record_offset(i));
      sinks_.push_back(format_.make_sink(order_.content.outputs[i], files_.back(), offsets_[2 * i]));
    }
    Index reading_bytes = 0;
    for (const Reading& reading : order_.content.readings) reading_bytes += spec_of(reading).bytes();
    add_file(paths_.aside, shown(0), reading_bytes);
    for (Index offset = 0; const Reading& reading : order_.content.readings) {
      sinks_.push_back(std::make_unique<DenseSink>(spec_of(reading), files_.back(), offset));
      offset += spec_of(reading).bytes();
    }
  }

  void reserve_space() override {
    if (!reserver_) reserver_.emplace(files_);
  }

  [[nodiscard]] std::vector<Sink*> sinks() override {
    std::vector<Sink*> found;
    for (const auto& sink : sinks_) found.push_back(sink.get());
    return found;
  }

  [[nodiscard]] OpenFiles open_files() const override { return files_; }

  [[nodiscard]] Index bytes_to_come() const override {
    Index bytes = order_.content.bytes();
    for (std::size_t i = 0; i < addresses_.size(); ++i) bytes -= bytes_on_disk(path(i));
    return bytes;
  }

  std::vector<Reading> publish(const OutputTarget& target, const std::function<void()>& poll) override {
    reserver_.reset();
    std::vector<Reading> readings = order_.content.readings;
    for (Index offset = 0; Reading & reading : readings) {
      const std::span<std::byte> values = as_writable_bytes(std::span(reading.values));
      files_.back()->read(offset, values.data(), std::ssize(values));
      offset += std::ssize(values);
    }
    for (const auto& file : files_) file->close();
    for (std::size_t i = 0; i < addresses_.size(); ++i) {
      poll();
      write_trailer(path(i), shown(i), record_offset(i), record_of(order_.content, i, readings));
    }
    // The main output comes last, so that its name says that all are complete.
    for (std::size_t i = 1; const OutputTarget& further : format_.further_targets(order_, target.rules(), true))
      further.publish(path(i++));
    target.publish(path(0));
    return readings;
  }

 private:
  [[nodiscard]] fs::path path(std::size_t output) const {
    return output == 0 ? paths_.file : fs::path(paths_.aside) += text("-{}", output);
  }

  [[nodiscard]] std::string shown(std::size_t output) const { return addresses_[output].file.string(); }
  [[nodiscard]] Index record_offset(std::size_t output) const { return offsets_[2 * output + 1]; }

  /// It is longer if an earlier process had begun to publish it.
  void add_file(const fs::path& file, const std::string& name, Index min_bytes) {
    files_.push_back(std::make_shared<platform::File>(file, name));
    if (files_.back()->size() < min_bytes) throw RunError(file.string() + " has been cut short");
  }

  const DenseFormat& format_;
  const ResultOrder& order_;
  std::vector<Address> addresses_;
  ResultPaths paths_;
  Shape offsets_;
  /// The outputs' files, and last that of the readings.
  OpenFiles files_;
  std::vector<std::unique_ptr<Sink>> sinks_;
  std::optional<Reserver> reserver_;
};

}  // namespace

fs::path further_file(const fs::path& main, const std::string& output) {
  // A link's file is what gets replaced, and the others lie beside that.
  std::error_code ignored;
  fs::path file = platform::is_link(main) ? platform::real_path(main, ignored) : main;
  return file.replace_extension(text(".{}{}", output, main.extension().string()));
}

std::unique_ptr<Sink> DenseFormat::make_sink(const OutputArray& output, std::shared_ptr<platform::File> file,
                                             Index offset) const {
  auto sink = std::make_unique<DenseSink>(output.spec, std::move(file), offset);
  sink->use_many_threads();
  return sink;
}

std::vector<Address> DenseFormat::place(const ResultOrder& order) const {
  const auto& [typed, content, form] = order;
  const auto refuse = [](const Address& address, std::string_view cause) {
    throw InputError(text("cannot write {}: {}", address.describe(), cause));
  };
  if (!typed.dataset.empty() && typed.dataset != "/data")
    refuse(typed, text("{} holds one array, without a name; leave out :{}", noun(), typed.dataset));
  if (form.parts > 1) refuse(typed, text("{} cannot be in parts; leave out --parts, or write HDF5", noun()));
  if (form.codec) refuse(typed, text("{} is written uncompressed; leave out --compress, or write HDF5", noun()));
  std::vector<Address> addresses;
  std::set<std::string> names;
  for (const OutputArray& output : content.outputs) {
    addresses.push_back({addresses.empty() ? typed.file : further_file(typed.file, output.name)});
    if (!names.insert(platform::comparable_name(addresses.back().file)).second)
      refuse(addresses.back(), "another output's name differs from it only in case");
    if (const std::string cause = obstacle(output); !cause.empty()) refuse(addresses.back(), cause);
  }
  return addresses;
}

OutputTarget::Guard DenseFormat::guard(const ResultOrder& /*order*/) const { return require_trailer; }

std::vector<OutputTarget> DenseFormat::further_targets(const ResultOrder& order, const OutputRules& rules,
                                                       bool resumes) const {
  std::vector<OutputTarget> targets;
  for (const OutputArray& output : std::span(order.content.outputs).subspan(1)) {
    const fs::path file = further_file(order.address.file, output.name);
    OutputRules own_rules = rules;
    own_rules.force = rules.force || (resumes && is_from_run(file, order));
    targets.emplace_back(file, std::move(own_rules), [name = output.name](const fs::path& earlier) {
      if (require_trailer(earlier).output != name)
        throw InputError(text("it is a result of its own, and the output {} needs its name", name));
    });
  }
  return targets;
}

std::unique_ptr<ResultFiles> DenseFormat::files(const ResultOrder& order, const ResultPaths& paths,
                                                const std::vector<Shape>& /*tiles*/) const {
  return std::make_unique<DenseResultFiles>(*this, order, paths);
}

Address DenseFormat::recorded_array(std::size_t number) const { return {.dataset = recorded_array_dataset(number)}; }

std::optional<ResultRecord> DenseFormat::read_record(const fs::path& file) const {
  if (!is_of_this_format(file)) return std::nullopt;
  try {
    return read_trailer(file).value_or(Record{}).made;
  } catch (const InputError& error) {
    throw InputError(text("cannot read {}: {}", file.string(), error.what()));
  }
}

// The record is written last, and says where it starts, so a file that has one has not been cut short.
bool DenseFormat::is_whole(const Address& result) const try {
  return is_of_this_format(result.file) && read_trailer(result.file).has_value();
} catch (const InputError&) {
  return false;
}

bool DenseFormat::is_of_this_format(const fs::path& file) const {
  constexpr Index kHeadBytes = 16;
  // A pipe would lose what is read from it.
  if (std::error_code ignored; !is_regular_file(file, ignored)) return false;
  const auto opened = platform::File::to_read(file);
  std::string head(std::min(opened.size(), kHeadBytes), '\0');
  opened.read(0, reinterpret_cast<std::byte*>(head.data()), std::ssize(head));
  return has_signature(head);
}

}  // namespace refocal
