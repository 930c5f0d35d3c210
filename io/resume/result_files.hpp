#pragma once

#include <deque>

#include "io/output_target.hpp"
#include "io/result/dense_sink.hpp"
#include "io/result/reserver.hpp"
#include "io/resume/run_folder.hpp"

namespace refocal {

/// The files in a run's folder that are to become its result.
class ResultFiles final : public Interface {
 public:
  /// `tile` is the shape in which the values will be written, and is needed only to compress. All must outlive this.
  ResultFiles(const RunFolder& folder, const Journal& journal, const Address& address, const ResultContent& content,
              const ResultForm& form, const Shape& tile);

  /// Makes them, and notes in the journal where things lie. Returns the input's attributes that were left out.
  std::vector<std::string> create(Journal& journal);

  /// Throws if they are not as the journal says.
  void open(const Journal& journal);

  /// In the background, until they are published.
  void reserve_space();

  /// For the values, and for each reading.
  [[nodiscard]] std::vector<Sink*> sinks();
  [[nodiscard]] Values::Files all() const;

  /// Of the disk, as far as that is known.
  [[nodiscard]] Index bytes_to_come() const;

  /// Closes them and gives the result its name. Returns the readings.
  std::vector<Reading> publish(const OutputTarget& target, const std::function<void()>& poll);

 private:
  const Address& address_;
  const ResultContent& content_;
  Values::Places places_;
  std::filesystem::path published_parts_;
  hdf5::Storage storage_;
  std::unique_ptr<Values> values_;
  std::shared_ptr<platform::File> file_;
  Shape offsets_;
  std::deque<DenseSink> reading_sinks_;
  std::optional<Reserver> reserver_;
};

}  // namespace refocal
