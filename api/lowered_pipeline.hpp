#pragma once

#include "api/loader.hpp"
#include "engine/settings.hpp"
#include "pipeline/ending.hpp"

namespace refocal::api {

/// Whether the main input is a whole array, or one frame of a stream.
enum class InputKind : std::uint8_t { whole, frame };

/// A caller's pipeline, lowered for one kind of input. Running, planning and tuning all start from this.
struct LoweredPipeline {
  /// Reads the files that the pipeline names, but not the inputs. Throws InputError.
  LoweredPipeline(const PipelineBuilder& builder, const CallerArray& input, DatasetCache& datasets,
                  const CallerMonitor& monitor, InputKind kind = InputKind::whole);

  /// The main output of a stage with no name is "data".
  [[nodiscard]] std::string output_name(std::size_t index) const;

  refocal_order order;
  Document document;
  Lowering lowering;
  /// Only a stream may have one.
  std::shared_ptr<Ending> ending;
  /// The pipeline's, except that arrays on a GPU choose that GPU where the pipeline names none or several.
  EngineSettings settings;
  /// See RecordingLoader::record.
  std::string record;
  FilesInUse files;
};

}  // namespace refocal::api
