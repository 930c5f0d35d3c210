#include "io/resume/run_result.hpp"

#include <random>

#include "engine/core/text.hpp"
#include "engine/graph/graph.hpp"
#include "io/hdf5/provenance.hpp"
#include "io/hdf5/replacing.hpp"
#include "io/hdf5/result_layout.hpp"
#include "io/input.hpp"

namespace refocal {
namespace {

std::string digest_with_output(const std::string& pipeline, const ResultOrder& order) {
  Digest digest;
  digest.add(pipeline).add(order.address.dataset);
  if (order.form.parts > 1) digest.add(text("parts {}", order.form.parts));
  if (order.form.codec) digest.add(order.form.codec == Codec::gzip ? "gzip" : "zstd");
  return digest.hex();
}

bool is_readable(const Address& result) try { return open_input(result).source != nullptr; } catch (const InputError&) {
  return false;  // It has lost a part.
}

std::string other_defaults(const FormerIdentity& former) {
  return text("with the defaults of an earlier release, which are {}", former.old_defaults);
}

}  // namespace

RunResult::RunResult(ResultOrder order, OutputRules output, ResumeRules rules, RunIdentity identity)
    : order_(std::move(order)),
      target_(order_.address.file, std::move(output), hdf5::guard_for_result(order_.address.dataset)),
      rules_(std::move(rules)),
      identity_(std::move(identity)) {
  order_.address = hdf5::as_result(order_.address);
  hdf5::check_form(order_.address, order_.content.spec, order_.form);
  identity_.pipeline = digest_with_output(identity_.pipeline, order_);
  if (!rules_.resume || !is_regular_file(target_.path())) target_.check();
  if (rules_.scratch) rules_.scratch = std::filesystem::canonical(*rules_.scratch);
  for (std::string& pipeline : rules_.former.pipelines) pipeline = digest_with_output(pipeline, order_);
  order_.content.provenance.run = identity_.joined();
}

Journal RunResult::new_journal() const {
  std::random_device random;
  return {.token = std::uniform_int_distribution<Index>(0, (Index{1} << 48) - 1)(random),
          .identity = identity_,
          .scratch = rules_.scratch.value_or("")};
}

bool RunResult::has_finished_before() const {
  if (!rules_.resume) return false;
  const std::string recorded = hdf5::read_recorded(address().file, hdf5::kRunAttribute);
  const bool is_former = std::ranges::any_of(rules_.former.pipelines, [&](const std::string& pipeline) {
    return recorded == RunIdentity{pipeline, identity_.input}.joined();
  });
  if (is_former && !rules_.former.old_defaults.empty()) {
    if (target_.rules().force) return false;
    throw InputError(text("{} was finished {}; add those flags to keep it, or --force to make it again",
                          address().describe(), other_defaults(rules_.former)));
  }
  return (is_former || recorded == identity_.joined()) && is_readable(address());
}

void RunResult::require_same_run(const Journal& journal) const {
  if (journal.identity.input != identity_.input)
    throw InputError("but its input has changed, or an earlier release read it in another way");
  if (journal.identity.pipeline == identity_.pipeline) return;
  if (!contains(rules_.former.pipelines, journal.identity.pipeline))
    throw InputError("but its pipeline, or how the output is to be stored, has changed");
  if (!rules_.former.old_defaults.empty())
    throw InputError(text("but it began {}; add those flags to go on with it", other_defaults(rules_.former)));
}

void RunResult::note_restart(const std::string& why) {
  notices_.push_back(text("starting an unfinished run again, as {}", why));
}

void RunResult::note_attributes_left_out(const std::vector<std::string>& names) {
  if (!names.empty()) notices_.push_back("these attributes of the input could not be copied: " + join(names));
}

}  // namespace refocal
