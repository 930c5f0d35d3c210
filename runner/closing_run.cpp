#include "runner/closing_run.hpp"

#include "engine/core/clock.hpp"
#include "engine/core/text.hpp"
#include "engine/graph/copy_step.hpp"
#include "engine/live/periods.hpp"
#include "engine/runtime/disk_space.hpp"
#include "runner/closing_length.hpp"
#include "runner/report.hpp"

namespace refocal {
namespace {

/// More goes to scratch files, which the system caches while it has memory to spare.
constexpr Index kMaxHeldBytes = 256 * kMiB;

std::optional<Index> less(std::optional<Index> cap, Index used) {
  return cap ? std::optional(std::max<Index>(*cap - used, 0)) : std::nullopt;
}

/// The scratch folder's disk cannot hold what a run on so many frames needs.
class NoRoom : public RunError {
 public:
  using RunError::RunError;
};

}  // namespace

ClosingRun::ClosingRun(std::shared_ptr<Ending> ending, LiveJob& job, Engine& engine, EngineSettings settings,
                       Monitor& monitor)
    : ending_(std::move(ending)),
      job_(job),
      engine_(engine),
      settings_(std::move(settings)),
      scratch_folder_(settings_.scratch ? *settings_.scratch : std::filesystem::temp_directory_path()),
      memory_left_(std::min(kMaxHeldBytes, less(settings_.host_memory, job.plan().peak.host).value_or(kUnlimited) / 2)),
      kept_(*ending_, job, memory_left_ / (std::ssize(ending_->kept) + 1), scratch_folder_, settings_.between_files),
      taken_(ending_->results.size()) {
  settings_.device_memory = less(settings_.device_memory, job.plan().peak.device);
  settings_.host_memory = less(settings_.host_memory, job.plan().peak.host + memory_left_);
  settings_.is_resident = settings_.between_files = false;
  settings_.input_layouts.clear();
  memory_left_ -= kept_.memory_bytes();
  ending_->arrays->copy_sources([&](Source& source) {
    Graph copy;
    copy.outputs = {copy.apply(make_copy("keep", source.spec()), copy.add_input(source.spec()))};
    const Store& store = copies_.emplace_back(make_store(source.spec()));
    prepare(copy).run({&source}, {store.sink.get()}, monitor);
    return store.source;
  });
}

ClosingRun::~ClosingRun() {
  is_abandoned_ = true;
  if (running_.valid()) running_.wait();
}

Store ClosingRun::make_store(const ArraySpec& spec) {
  if (spec.bytes() <= memory_left_) {
    memory_left_ -= spec.bytes();
    return make_memory_store(spec);
  }
  auto file = std::make_shared<const platform::File>(platform::File::scratch(scratch_folder_, spec.bytes()));
  return make_file_store({spec, std::move(file), spec.shape, spec.shape});
}

void ClosingRun::require_room(Index scratch_bytes, const Graph& graph) const {
  Index memory = memory_left_;
  for (const ArrayId array : graph.outputs) {
    const Index bytes = graph.arrays[array].bytes();
    bytes <= memory ? memory -= bytes : scratch_bytes += bytes;
  }
  if (scratch_bytes > 0 && !has_room(scratch_folder_, scratch_bytes + kBytesForCheckpoints))
    throw NoRoom(text("the disk of {} has too little room for scratch files", scratch_folder_.string()));
}

// The frames cannot be had again, so a cap that the job leaves too little of does not stop the run.
Job ClosingRun::prepare(const Graph& graph) {
  EngineSettings settings = settings_;
  if (settings.device_memory || settings.host_memory) {
    const MemoryUse minimum = min_memory(graph);
    if (settings.device_memory) settings.device_memory = std::max(*settings.device_memory, minimum.device);
    if (settings.host_memory) settings.host_memory = std::max(*settings.host_memory, minimum.host);
  }
  return engine_.prepare(graph, settings);
}

void ClosingRun::guarded(const std::function<void()>& work) {
  const std::lock_guard lock(keeping_);
  if (failure_) std::rethrow_exception(failure_);
  try {
    work();
  } catch (...) {
    failure_ = std::current_exception();
    throw;
  }
}

// A caller that expects no results before the end need not wait for any.
Index ClosingRun::push(const void* frames, Index count, double seconds, MemoryKind kind) {
  if (kept_.is_full() && has_tail()) throw RunError(kept_.why_full() + ", so the stream takes no more frames");
  const Index pushed = job_.push(frames, count, seconds, kind);
  if (pushed < count) guarded([this] { kept_.take_ready(); });
  return pushed;
}

LiveJob::State ClosingRun::wait(double seconds) {
  // The clock's own type could overflow for a very long time.
  constexpr double kLongestWait = 3600;
  const double deadline = now() + seconds;
  if (!running_.valid() && !outcome_) {
    if (const std::optional<LiveJob::State> state = wait_for_job(seconds)) return *state;
  }
  if (running_.valid()) {
    const std::chrono::duration<double> left(std::clamp(deadline - now(), 0.0, kLongestWait));
    if (running_.wait_for(left) != std::future_status::ready) return LiveJob::State::working;
    guarded([this] {
      Outcome outcome = running_.get();
      kept_.clear();
      const std::lock_guard lock(mutex_);
      outcome_ = std::move(outcome);
    });
  }
  if (has_results()) return LiveJob::State::ready;
  if (outcome_ && outcome_->failure) std::rethrow_exception(outcome_->failure);
  return LiveJob::State::finished;
}

std::optional<LiveJob::State> ClosingRun::wait_for_job(double seconds) {
  const double deadline = now() + seconds;
  std::exception_ptr shortfall;
  try {
    for (LiveJob::State state{}; (state = job_.wait(seconds)) != LiveJob::State::finished;) {
      if (state != LiveJob::State::ready) return state;
      guarded([this] { kept_.take_ready(); });
      if (has_results()) return state;
      seconds = deadline - now();
      if (!(seconds > 0)) return LiveJob::State::working;
    }
  } catch (const EndedTooSoon&) {
    shortfall = std::current_exception();
  }
  guarded([&] { begin(shortfall); });
  return std::nullopt;
}

void ClosingRun::begin(const std::exception_ptr& shortfall) {
  const std::vector<Interval> given = job_.ready();
  const bool is_cut_short = shortfall && !job_.has_all_heads();
  std::vector<std::size_t> wanted;
  bool is_any_lost = false;
  for (std::size_t index = 0; index < ending_->results.size() && job_.frames_pushed() > 0; ++index) {
    const Ending::Result& result = ending_->results[index];
    if (result.output && (!shortfall || given[*result.output].end() > 0)) continue;
    if (!result.output || (is_cut_short && result.waits_for_head)) {
      wanted.push_back(index);
    } else {
      is_any_lost = true;
    }
  }
  running_ = std::async(std::launch::async, [this, shortfall, wanted, is_cut_short, is_any_lost] {
    Outcome outcome = wanted.empty() ? Outcome{} : fit_to_disk(wanted, is_cut_short, shortfall);
    if (is_any_lost) outcome.failure = shortfall;
    return outcome;
  });
}

// Each try gives up the last of the kept frames, which makes room on the disk.
ClosingRun::Outcome ClosingRun::fit_to_disk(const std::vector<std::size_t>& wanted, bool is_cut_short,
                                            const std::exception_ptr& shortfall) {
  std::string cause = kept_.is_full() ? kept_.why_full() : "";
  for (Index most = job_.frames_pushed(); true;) {
    KeptFrames::Start start;
    guarded([&] { start = kept_.read_back(most, is_cut_short); });
    if (start.frames == 0)
      return {.failure = std::make_exception_ptr(RunError(cause + ", so too few frames were kept for a result"))};
    try {
      Outcome outcome = salvage(wanted, start, shortfall);
      if (cause.empty() || outcome.results.empty()) return outcome;
      outcome.loss = text("{}, so the stages that waited for the end got only the first {}", cause,
                          counted(start.frames, "frame"));
      outcome.warnings.push_back(outcome.loss);
      return outcome;
    } catch (const NoRoom& error) {
      if (cause.empty()) cause = error.what();
      most = start.frames - ceil_div(start.frames, 8);
    }
  }
}

ClosingRun::Outcome ClosingRun::salvage(const std::vector<std::size_t>& wanted, const KeptFrames::Start& kept,
                                        const std::exception_ptr& shortfall) {
  const auto failure = [&](std::string_view cause) {
    if (shortfall) return shortfall;
    return std::make_exception_ptr(
        InputError(text("the stream ended after {}: {}", counted(kept.frames, "frame"), cause)));
  };
  try {
    const auto [frames, is_whole] =
        find_closing_length(kept.frames, periods_of(job_.plan().flow), *ending_, kept.sources);
    if (is_whole) return run(frames, wanted, kept.sources);
    Outcome outcome = wanted.front() == 0 ? run(frames, {0}, kept.sources) : Outcome{};
    if (wanted.back() != 0) outcome.failure = failure("that number does not suit one of its further outputs");
    return outcome;
  } catch (const InputError& error) {
    return {.failure = failure(error.what())};
  }
}

ClosingRun::Outcome ClosingRun::run(Index frames, const std::vector<std::size_t>& wanted,
                                    const std::vector<std::shared_ptr<Source>>& frames_kept) {
  const auto [lowering, graph, sources] = ending_->remainder(frames, wanted, frames_kept);
  Job job = prepare(graph);
  require_room(job.plan().scratch_file_bytes, graph);
  Outcome outcome{.warnings = lowering.warnings};
  std::vector<Sink*> sinks;
  for (const std::size_t index : wanted) {
    Result& result = outcome.results[index] = {make_store(graph.arrays[graph.outputs[sinks.size()]])};
    if (index < lowering.outputs.size()) result.axes = lowering.outputs[index].axes;
    sinks.push_back(result.store.sink.get());
  }
  StopWhen monitor(is_abandoned_);
  const RunReport report = job.run(sources, sinks, monitor);
  std::ranges::move(explain_stream(report.diagnostics, false), std::back_inserter(outcome.warnings));
  return outcome;
}

std::optional<std::size_t> ClosingRun::axis_of(std::size_t result) const {
  const Ending::Result& planned = ending_->results[result];
  const Flow& flow = job_.plan().flow;
  return planned.output ? flow.arrays[flow.graph.outputs[*planned.output]].axis : planned.axis;
}

const ClosingRun::Result* ClosingRun::result(std::size_t index) const {
  const std::lock_guard lock(mutex_);
  return outcome_ && outcome_->results.contains(index) ? &outcome_->results.at(index) : nullptr;
}

std::vector<Interval> ClosingRun::ready() const {
  const std::vector<Interval> live = job_.ready();
  std::vector<Interval> frames;
  for (const Ending::Result& planned : ending_->results) {
    const std::size_t index = frames.size();
    const Result* const made = result(index);
    if (made == nullptr) {
      frames.push_back(planned.output ? live[*planned.output] : Interval{});
      continue;
    }
    const ArraySpec& spec = made->store.source->spec();
    const std::optional<std::size_t> axis = axis_of(index);
    const Index length = axis ? spec.shape[*axis] : 1;
    const Index at_once = spec.bytes() > 0 ? ceil_div(kClosingBlockBytes, spec.bytes() / length) : length;
    const std::lock_guard lock(mutex_);
    frames.push_back({taken_[index], std::min(length - taken_[index], at_once)});
  }
  return frames;
}

void ClosingRun::take(std::size_t result, Index count, void* to, MemoryKind kind) {
  if (count == 0) return;
  const Result* const made = this->result(result);
  if (const std::optional<std::size_t> output = ending_->results[result].output; output && made == nullptr)
    return job_.take(*output, count, to, kind);
  const Interval untaken = ready()[result];
  REFOCAL_CHECK(made != nullptr && count > 0 && count <= untaken.size);
  Source& source = *made->store.source;
  Region region = whole(source.spec().shape);
  if (const std::optional<std::size_t> axis = axis_of(result)) region[*axis] = {untaken.begin, count};
  if (to != nullptr && !is_empty(region)) {
    const Index bytes = ArraySpec{shape_of(region), source.spec().dtype}.bytes();
    const Buffer staged = kind == MemoryKind::device ? allocate_bytes(bytes) : Buffer{};
    source.read(region, {kind == MemoryKind::device ? staged.data() : static_cast<std::byte*>(to), region},
                engine_.executor());
    if (kind == MemoryKind::device) engine_.device().copy_now(staged.data(), static_cast<std::byte*>(to), bytes);
  }
  const std::lock_guard lock(mutex_);
  taken_[result] += count;
}

bool ClosingRun::has_results() const {
  return std::ranges::any_of(ready(), [](Interval frames) { return frames.size > 0; });
}

bool ClosingRun::is_finished() const {
  std::unique_lock lock(mutex_);
  if (!outcome_ || outcome_->failure) return false;
  lock.unlock();
  return !has_results();
}

std::string ClosingRun::loss() const {
  const std::lock_guard lock(mutex_);
  return outcome_ ? outcome_->loss : std::string();
}

std::vector<std::string> ClosingRun::warnings() const {
  const std::lock_guard lock(mutex_);
  return outcome_ ? outcome_->warnings : std::vector<std::string>();
}

}  // namespace refocal
