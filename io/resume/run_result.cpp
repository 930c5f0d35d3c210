#include "io/resume/run_result.hpp"

#include <random>

#include "engine/core/text.hpp"
#include "io/hdf5/provenance.hpp"
#include "io/hdf5/result_layout.hpp"
#include "io/input.hpp"

namespace refocal {
namespace {

ResultOrder checked(ResultOrder order) {
  order.address = hdf5::as_result(order.address);
  hdf5::check_form(order.address, order.content.spec, order.form);
  return order;
}

std::string digest_with_output(const std::string& pipeline, const ResultOrder& order) {
  Digest digest;
  digest.add(pipeline).add(order.address.dataset);
  if (order.form.parts > 1) digest.add(text("parts {}", order.form.parts));
  if (order.form.codec) digest.add(order.form.codec == Codec::gzip ? "gzip" : "zstd");
  return digest.hex();
}

}  // namespace

RunResult::RunResult(ResultOrder order, OutputRules output, ResumeRules rules, RunIdentity identity)
    : order_(checked(std::move(order))),
      target_(order_.address.file, std::move(output), hdf5::refuse_foreign_datasets),
      rules_(std::move(rules)),
      identity_{digest_with_output(identity.pipeline, order_), std::move(identity.input)} {
  if (!rules_.resume || !is_regular_file(target_.path())) target_.check();
  if (rules_.scratch) rules_.scratch = std::filesystem::canonical(*rules_.scratch);
  order_.content.provenance.run = identity_.joined();
}

Journal RunResult::new_journal() const {
  std::random_device random;
  return {.token = std::uniform_int_distribution<Index>(0, (Index{1} << 48) - 1)(random),
          .identity = identity_,
          .scratch = rules_.scratch.value_or("")};
}

bool RunResult::has_finished_before() const try {
  return rules_.resume && hdf5::read_recorded(address().file, hdf5::kRunAttribute) == identity_.joined() &&
         open_input(address()).source;
} catch (const InputError&) {
  return false;  // It has lost a part.
}

void RunResult::require_same_run(const Journal& journal) const {
  if (journal.identity.input != identity_.input) throw InputError("but its input has changed");
  if (journal.identity.pipeline != identity_.pipeline)
    throw InputError("but its pipeline, or how the output is to be stored, has changed");
}

void RunResult::note_restart(const std::string& why) {
  notices_.push_back(text("starting an unfinished run again, as {}", why));
}

void RunResult::note_attributes_left_out(const std::vector<std::string>& names) {
  if (!names.empty()) notices_.push_back("these attributes of the input could not be copied: " + join(names));
}

}  // namespace refocal
