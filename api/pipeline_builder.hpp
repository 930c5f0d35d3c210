#pragma once

#include <map>
#include <variant>

#include "api/caller_array.hpp"
#include "pipeline/options/arrays.hpp"

namespace refocal::api {

/// A pipeline as a file would have it, except that some addresses name the caller's arrays.
struct Document {
  Value value;
  std::map<std::string, CallerArray> arrays;
};

/// An option as the caller gave it. A HostArray is small enough to be written out in the document.
struct Argument {
  std::string key;
  std::variant<std::string, HostArray, CallerArray> given;
  /// Where a relative path starts.
  std::filesystem::path folder;
};

/// A pipeline under construction. Options are read last, since a stage's method decides what they mean.
class PipelineBuilder {
 public:
  explicit PipelineBuilder(refocal_order order) : order_(order) {}

  [[nodiscard]] refocal_order order() const { return order_; }

  void set_folder(std::filesystem::path folder) { folder_ = std::move(folder); }
  void add_file(Value document);
  void add_stage(const std::string& type);
  void set(const std::string& key, std::string words);
  /// Copies the array.
  void set(const std::string& key, const refocal_array& array);
  /// Reads the array where it lies, whenever the pipeline is used.
  void lend(const std::string& key, const refocal_array& array);

  /// Checked as a pipeline file is, and with every path absolute. Throws InputError.
  [[nodiscard]] Document document() const;

 private:
  /// A file, a stage or nothing, and the options that were set after it.
  struct Part {
    std::optional<Value> file;
    std::optional<std::string> type;
    std::vector<Argument> arguments;
  };

  refocal_order order_;
  std::filesystem::path folder_;
  std::vector<Part> parts_{1};
};

}  // namespace refocal::api
