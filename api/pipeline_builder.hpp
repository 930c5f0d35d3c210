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

  /// The entries of [inputs], in the order in which they follow the main input in the graph.
  [[nodiscard]] const std::vector<Value>& further_inputs() const { return value.find("inputs")->items; }
};

class PipelineBuilder;

/// An option as the caller gave it. A HostArray is small enough to be written out in the document.
struct Argument {
  std::string key;
  std::variant<std::string, HostArray, CallerArray, std::shared_ptr<const PipelineBuilder>> given;
  /// Where a relative path starts.
  std::filesystem::path folder;
};

/// A pipeline under construction. Options are read last, since a stage's method decides what they mean.
class PipelineBuilder {
 public:
  /// A file, a stage or nothing, and the options that were set after it.
  struct Part {
    std::optional<Value> file;
    std::optional<std::string> type;
    std::vector<Argument> arguments;
    /// Entries of [inputs], whatever the stage's options are.
    std::vector<Argument> further_inputs;
  };

  explicit PipelineBuilder(refocal_order order) : order_(order) {}

  [[nodiscard]] refocal_order order() const { return order_; }
  [[nodiscard]] const std::vector<Part>& parts() const { return parts_; }

  void set_folder(std::filesystem::path folder) { folder_ = std::move(folder); }
  void add_file(Value document);
  /// Takes the text as that of `file`, whose name may be empty. Both start in the folder that has been set.
  void add_file(std::string_view toml, const std::filesystem::path& file);
  void add_stage(const std::string& type);
  void set(const std::string& key, std::string words);
  /// Copies the array.
  void set(const std::string& key, const refocal_array& array);
  /// Reads the array where it lies, whenever the pipeline is used.
  void lend(const std::string& key, const refocal_array& array);
  /// Copies the body, but not the arrays that were lent to it.
  void set_body(const std::string& key, const PipelineBuilder& body);

  void set_input(const std::string& name, std::string address);
  void lend_input(const std::string& name, const refocal_array& array);

  /// The document is checked as a pipeline file is, and every path in it is absolute. Throws InputError.
  [[nodiscard]] Document document() const;

 private:
  refocal_order order_;
  std::filesystem::path folder_;
  std::vector<Part> parts_{1};
};

}  // namespace refocal::api
