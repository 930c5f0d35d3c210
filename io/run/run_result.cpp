#include "io/run/run_result.hpp"

#include "engine/core/text.hpp"
#include "engine/platform/paths.hpp"
#include "engine/runtime/disk_space.hpp"
#include "io/run/scratch_stock.hpp"

namespace refocal {
namespace {

namespace fs = std::filesystem;

/// Runs of format 1 digested these very words.
std::string describe_storage(const Address& address, const ResultForm& form) {
  std::string words = address.dataset;
  if (form.parts > 1) words += text("parts {}", form.parts);
  if (form.codec) words += form.codec == Codec::gzip ? "gzip" : "zstd";
  return words;
}

std::string recorded_run(const OutputFormat& format, const fs::path& file) try {
  return format.read_record(file).value_or(ResultRecord{}).run;
} catch (const InputError&) {
  return {};  // The guard says what is wrong with the file.
}

}  // namespace

RunResult::RunResult(ResultRequest request, Communicator& communicator, Share share)
    : format_(request.format),
      order_(std::move(request.order)),
      addresses_(format_.place(order_)),
      target_(order_.address.file, std::move(request.output), format_.guard(order_), format_.target_kind()),
      policy_(std::move(request.resume), std::move(request.identity), describe_storage(address(), order_.form),
              target_.rules().force),
      communicator_(communicator),
      share_(share) {
  order_.address = address();
  order_.content.provenance.run = policy_.identity().joined();
  if (!policy_.rules().resume || !target_.exists_in_kind()) target_.check();
}

bool RunResult::has_finished_before() const {
  if (!policy_.rules().resume) return false;
  const std::string run = recorded_run(format_, target());
  return policy_.has_made(run, address().describe()) && std::ranges::all_of(addresses_, [&](const Address& output) {
           return format_.is_whole(output) &&
                  (output.file == address().file || recorded_run(format_, output.file) == run);
         });
}

std::vector<Shape> RunResult::output_tiles(const Plan& plan) const {
  std::vector<Shape> tiles;
  for (const ArrayId output : std::span(plan.graph.outputs).first(addresses_.size()))
    tiles.push_back(writer_of(plan, output).tile_of(output));
  return tiles;
}

void RunResult::start_checkpoints(const Plan& plan, const RunFolder& folder, OutputFiles& files, Journal& journal,
                                  bool resumes) {
  const bool sync = target_.rules().sync;
  const ScratchStock stock = take_stock(plan, share_, communicator_, folder, policy_.rules().scratch, journal);
  if (stock.back_to)
    policy_.note(text("going back to pass {}, whose result is not in the scratch folder", *stock.back_to + 1));
  require_space(files, journal, stock.bytes_to_come);
  for (const fs::path& file : stock.stale) platform::remove_tree(file);
  // Both copies are written, so that neither vouches for a scratch file that is about to be made anew.
  for (int copy = 0; copy < 2; ++copy) folder.write(journal, resumes && sync);
  target_.keep_private(folder.path());

  files.reserve_space();
  checkpointer_ = std::make_unique<Checkpointer>(folder, plan, journal, files,
                                                 Checkpointer::Rules{policy_.rules().checkpoint_seconds, sync});
  for (const ArrayId array : stock.kept) checkpointer_->open(array, plan.graph.arrays[array].bytes());
}

void RunResult::require_space(const OutputFiles& files, const Journal& journal, Index scratch_bytes) const {
  const fs::path beside = target().parent_path();
  require_disk_space({{"the result", beside, files.bytes_to_come()},
                      {"scratch files", journal.scratch.empty() ? beside : journal.scratch, scratch_bytes}});
}

FileLayout RunResult::accept(LaidOut laid_out) {
  if (!laid_out.attributes_left_out.empty())
    policy_.note("these attributes of the input could not be copied: " + join(laid_out.attributes_left_out));
  return std::move(laid_out.layout);
}

}  // namespace refocal
