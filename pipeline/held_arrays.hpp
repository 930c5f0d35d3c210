#pragma once

#include <functional>
#include <map>

#include "pipeline/options/arrays.hpp"

namespace refocal {

/// Remembers all that another loader serves, so that a pipeline can be lowered again when its files and arrays have
/// changed or are gone.
class HeldArrays final : public ArrayLoader {
 public:
  explicit HeldArrays(ArrayLoader& loader) : loader_(&loader) {}

  std::unique_ptr<Source> open(const std::string& address, const std::filesystem::path& folder) override;
  LabelledSource open_further_input(const std::string& address, const std::filesystem::path& folder) override;
  std::string unit_of(const std::string& address, const std::filesystem::path& folder) override;
  HostArray read(const std::string& address, const std::filesystem::path& folder) override;
  std::string read_text(const std::filesystem::path& file) override;

  /// From now on it serves only what it has served, and the other loader may go.
  void detach();
  /// Once detached, it still reads the arrays that are streamed where they lie. This puts copies in their place.
  void copy_sources(const std::function<std::shared_ptr<Source>(Source&)>& copy);

 private:
  struct Key {
    std::string address;
    std::filesystem::path folder;
    bool is_further_input = false;

    auto operator<=>(const Key&) const = default;
  };

  struct Opened {
    std::shared_ptr<Source> source;
    std::vector<Axis> axes;
  };

  [[nodiscard]] ArrayLoader& loader() const;
  LabelledSource open_anew(const Key& key) const;
  LabelledSource serve(const Key& key);

  ArrayLoader* loader_;
  std::map<Key, Opened> opened_;
  std::map<Key, std::string> units_;
  std::map<Key, HostArray> arrays_;
  std::map<std::filesystem::path, std::string> texts_;
};

}  // namespace refocal
