#include "io/checkpoint/resume_policy.hpp"

#include <random>

#include "engine/core/digest.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/paths.hpp"
#include "engine/platform/platform.hpp"
#include "io/checkpoint/format_1.hpp"

namespace refocal {
namespace {

/// An unfinished run that took less is dropped unasked.
constexpr double kPreciousSeconds = 60;

std::string other_defaults(const FormerIdentity& former) {
  return text("with the defaults of an earlier release, which are {}", former.old_defaults);
}

}  // namespace

ResumePolicy::ResumePolicy(ResumeRules rules, RunIdentity identity, std::string storage, bool force)
    : rules_(std::move(rules)), identity_(std::move(identity)), storage_(std::move(storage)), force_(force) {
  identity_.pipeline = Digest().add(identity_.pipeline).add(storage_).hex();
  if (rules_.scratch) rules_.scratch = platform::real_path(*rules_.scratch);
}

Journal ResumePolicy::new_journal() const {
  std::random_device random;
  return {.token = std::uniform_int_distribution<Index>(0, (Index{1} << 48) - 1)(random),
          .identity = identity_,
          .scratch = rules_.scratch.value_or("")};
}

FormerIdentity ResumePolicy::former() const {
  FormerIdentity found = rules_.former ? rules_.former() : FormerIdentity{};
  for (std::string& pipeline : found.pipelines) pipeline = Format1Digest().add(pipeline).add(storage_).hex();
  return found;
}

bool ResumePolicy::has_made(const std::string& recorded, const std::string& name) const {
  constexpr std::size_t kDigits = Format1Digest::kDigits;
  if (recorded.size() != 2 * kDigits) return recorded == identity_.joined();
  const FormerIdentity then = former();
  if (!contains(then.pipelines, recorded.substr(0, kDigits)) || recorded.substr(kDigits) != then.input) return false;
  if (then.old_defaults.empty()) return true;
  if (force_) return false;
  throw InputError(
      text("{} was finished {}; add those flags to keep it, or --force to make it again", name, other_defaults(then)));
}

bool ResumePolicy::goes_on(const std::filesystem::path& folder, std::optional<double> seconds_saved) {
  if (rules_.resume) return true;
  if (seconds_saved >= kPreciousSeconds && !force_) refuse_unfinished(folder, "which --resume goes on with");
  if (seconds_saved) note_restart("--resume was not given");
  return false;
}

void ResumePolicy::require_same_run(const Journal& journal) const {
  const bool is_format_1 = journal.identity.pipeline.size() == Format1Digest::kDigits;
  const FormerIdentity own = is_format_1 ? former() : FormerIdentity{{identity_.pipeline}, identity_.input};
  if (journal.identity.input != own.input)
    throw InputError("but its input has changed, or an earlier release read it in another way");
  if (!contains(own.pipelines, journal.identity.pipeline))
    throw InputError("but its pipeline, or how the output is to be stored, has changed");
  if (!own.old_defaults.empty())
    throw InputError(text("but it began {}; add those flags to go on with it", other_defaults(own)));
}

void ResumePolicy::note_restart(std::string_view why) { note(text("starting an unfinished run again, as {}", why)); }

std::optional<double> seconds_saved(const Journal& journal) {
  return journal.chunks_saved > 0 ? std::optional(journal.seconds) : std::nullopt;
}

bool is_durable(const Journal& journal) { return journal.boot.empty() || journal.boot == platform::boot_id(); }

void refuse_unfinished(const std::filesystem::path& folder, std::string_view clause, std::string_view advice) {
  throw InputError(text("{} holds an unfinished run, {}; {}", folder.string(), clause, advice));
}

}  // namespace refocal
