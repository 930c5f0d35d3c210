#include "engine/live/live_job.hpp"

#include <ranges>

#include "engine/core/clock.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/host_copy.hpp"

namespace refocal {
namespace {

/// Work on a long block starts when this much of it has been copied.
constexpr Index kPushedPieceBytes = 16 * kMiB;
/// The pushing thread launches a piece of this size itself if the worker sleeps, which spares the frame the time that
/// it takes to wake. Smaller ones gather into larger chunks meanwhile.
constexpr Index kMinLaunchedBytes = 256 * kKiB;
/// A thread that pushes again sooner than this is behind its source, and has no time to launch.
constexpr double kSecondsOfLeisure = 2e-4;
/// For this long a caller waits for another side that no thread has used yet, and that it may have to serve itself.
constexpr double kSecondsForUnknownSide = 0.05;

/// Whether each head gets all its frames, and each total some, from a stream that ends after this many.
bool is_long_enough(const Flow& flow, Index frames) {
  Shape lengths(flow.arrays.size(), frames);
  for (std::size_t index = 0; index < flow.nodes.size(); ++index) {
    const NodeFlow& role = flow.nodes[index];
    const Node& node = flow.graph.nodes[index];
    if (role.kind == NodeFlow::Kind::once) continue;
    Index length = kUnlimited;
    for (const ArrayId array : node.inputs) {
      if (flow.arrays[array].axis) length = std::min(length, role.pace.length(lengths[array]));
    }
    if (role.kind == NodeFlow::Kind::head && length < node.step->signature().domain[role.axis].extent) return false;
    if (role.kind == NodeFlow::Kind::total && length == 0) return false;
    for (const ArrayId array : node.outputs) lengths[array] = length;
  }
  return true;
}

/// The shortest stream that starves no step. The nominal length starves none.
Index frames_needed(const Flow& flow) {
  const Index nominal = flow.graph.arrays[flow.graph.inputs.front()].shape.front();
  return *std::ranges::partition_point(std::views::iota(Index{0}, nominal),
                                       [&](Index frames) { return !is_long_enough(flow, frames); });
}

}  // namespace

LiveJob::LiveJob(LivePlan plan, Device& device, Executor& executor, const std::vector<Source*>& sources,
                 const std::filesystem::path& scratch_folder, Monitor& monitor)
    : device_(device),
      executor_(executor),
      scheduler_(std::move(plan), device, executor, sources, scratch_folder, monitor),
      pushing_{.copied = device.make_event(), .stream = device.make_stream()},
      pulling_{.copied = device.make_event(), .stream = device.make_stream()},
      worker_([this] { work(); }) {}

LiveJob::~LiveJob() {
  {
    const Lock lock(mutex_);
    is_abandoned_ = true;
  }
  worker_wakes_.notify_one();
  worker_.join();
}

void LiveJob::work() noexcept {
  Lock lock(mutex_);
  try {
    device_.activate();
    while (!is_abandoned_ && !failure_ && advance(lock)) {
    }
  } catch (...) {
    if (!lock.owns_lock()) lock.lock();
    failure_ = std::current_exception();
  }
  is_over_ = true;
  caller_wakes_.notify_all();
}

bool LiveJob::advance(Lock& lock) {
  scheduler_.launch_ready();
  if (const std::optional<std::size_t> job = scheduler_.ready_job()) {
    lock.unlock();
    StopWhen monitor(is_abandoned_);
    scheduler_.run_job(*job, monitor);
    lock.lock();
    scheduler_.retire_job(*job);
  } else if (const LiveScheduler::Flight* const oldest = scheduler_.oldest_flight()) {
    const LiveScheduler::Flight flight = *oldest;
    lock.unlock();
    scheduler_.await(flight);
    lock.lock();
    scheduler_.retire();
  } else if (scheduler_.input().is_complete && (scheduler_.is_complete() || !has_results())) {
    conclude();
    return false;
  } else {
    is_idle_ = true;
    caller_wakes_.notify_all();
    worker_wakes_.wait(lock, [&] { return !is_idle_ || is_abandoned_; });
  }
  caller_wakes_.notify_all();
  return true;
}

void LiveJob::conclude() {
  diagnostics_ = scheduler_.conclude();
  if (!diagnostics_.fault.empty()) throw RunError(diagnostics_.fault);
  if (scheduler_.is_complete() || pushed_ == 0) return;
  const std::string step = scheduler_.starved_step();
  REFOCAL_CHECK(!step.empty());
  throw EndedTooSoon(text("the stream ended after {}, which is too few for its {}; it needs {}",
                          counted(pushed_, "frame"), step, frames_needed(plan().flow)));
}

void LiveJob::announce(bool may_launch) {
  if (may_launch && is_idle_ && !is_over_) {
    try {
      device_.activate();
      scheduler_.launch_ready();
    } catch (...) {
      failure_ = std::current_exception();
    }
  }
  if (std::exchange(is_idle_, false)) worker_wakes_.notify_one();
}

template <class Predicate>
void LiveJob::wait_on(const Side& other, Lock& lock, double deadline, const Predicate& is_over) {
  // The clock's own type could overflow for a very long time.
  constexpr double kLongestWait = 3600;
  const double began = now();
  while (!is_over() && !is_over_ && !failure_) {
    double until = deadline;
    if (is_idle_ && other.user == std::this_thread::get_id()) return;
    if (is_idle_ && other.user == std::thread::id()) until = std::min(until, began + kSecondsForUnknownSide);
    const double left = until - now();
    if (!(left > 0)) return;
    caller_wakes_.wait_for(lock, std::chrono::duration<double>(std::min(left, kLongestWait)));
  }
}

void LiveJob::copy(Side& side, const Runs& runs, const std::byte* from, std::byte* to, bool on_device) {
  if (!on_device || device_.computes_on(MemoryKind::pageable)) return copy_to_staging(runs, from, to, executor_);
  device_.activate();
  side.stream->copy(runs, from, to);
  side.stream->record(*side.copied);
  side.copied->wait();
}

Index LiveJob::push(const void* frames, Index count, double seconds, MemoryKind kind) {
  const double deadline = now() + seconds;
  const Lock only_pusher(pushing_.mutex);
  const bool has_leisure = now() - last_push_ > kSecondsOfLeisure;
  FrameRing& ring = scheduler_.input();
  const Index element_bytes = ring.spec().dtype.bytes();
  const Index frame_bytes = ring.spec().bytes() / ring.spec().shape.front();
  Lock lock(mutex_);
  pushing_.user = std::this_thread::get_id();
  if (ring.is_complete) throw InputError("the stream has been closed, and takes no more frames");
  const Interval all{ring.written, count};
  while (ring.written < all.end() || failure_) {
    wait_on(pulling_, lock, deadline, [&] { return scheduler_.room_for_input() > 0; });
    if (failure_) std::rethrow_exception(failure_);
    const Interval piece{ring.written, std::min({all.end() - ring.written, scheduler_.room_for_input(),
                                                 ceil_div(kPushedPieceBytes, frame_bytes)})};
    if (piece.size == 0) break;
    const std::vector<Place> places = ring.places_of(ring.region_of(piece));
    lock.unlock();
    for (const Place& place : places) {
      copy(pushing_, Runs(place.part, ring.region_of(all), place.memory.region, element_bytes),
           static_cast<const std::byte*>(frames), place.memory.data,
           kind == MemoryKind::device || ring.kind() == MemoryKind::device);
    }
    lock.lock();
    pushed_ = ring.written = piece.end();
    announce(has_leisure && piece.size * frame_bytes >= kMinLaunchedBytes);
  }
  last_push_ = now();
  return ring.written - all.begin;
}

void LiveJob::close() {
  const Lock only_pusher(pushing_.mutex);
  const Lock lock(mutex_);
  scheduler_.input().is_complete = true;
  announce();
}

bool LiveJob::has_results() const {
  for (std::size_t output = 0; output < plan().flow.graph.outputs.size(); ++output) {
    if (scheduler_.untaken(output).size > 0) return true;
  }
  return false;
}

LiveJob::State LiveJob::wait(double seconds) {
  Lock lock(mutex_);
  pulling_.user = std::this_thread::get_id();
  wait_on(pushing_, lock, now() + seconds, [&] { return has_results(); });
  if (has_results()) return State::ready;
  if (failure_) std::rethrow_exception(failure_);
  if (is_over_) return State::finished;
  return is_idle_ ? State::idle : State::working;
}

std::vector<Interval> LiveJob::ready() const {
  const Lock lock(mutex_);
  std::vector<Interval> frames;
  for (std::size_t output = 0; output < plan().flow.graph.outputs.size(); ++output)
    frames.push_back(scheduler_.untaken(output));
  return frames;
}

void LiveJob::take(std::size_t output, Index count, void* to, MemoryKind kind) {
  if (count == 0) return;
  const Lock only_taker(pulling_.mutex);
  const FrameRing& ring = scheduler_.output(output);
  Lock lock(mutex_);
  const Interval untaken = scheduler_.untaken(output);
  if (count < 0 || count > untaken.size)
    throw InputError(text("{} cannot be taken of a result that has {} ready", counted(count, "frame"), untaken.size));
  const Region region = ring.region_of({untaken.begin, count});
  const std::vector<Place> places = to != nullptr ? ring.places_of(region) : std::vector<Place>{};
  lock.unlock();
  for (const Place& place : places) {
    copy(pulling_, Runs(place.part, place.memory.region, region, ring.spec().dtype.bytes()), place.memory.data,
         static_cast<std::byte*>(to), kind == MemoryKind::device || ring.kind() == MemoryKind::device);
  }
  lock.lock();
  scheduler_.take(output, count);
  announce();
}

void LiveJob::release(std::size_t output) {
  const Lock lock(mutex_);
  scheduler_.release(output);
  announce();
}

bool LiveJob::has_all_heads() const {
  const Lock lock(mutex_);
  return scheduler_.has_all_heads();
}

bool LiveJob::is_finished() const {
  const Lock lock(mutex_);
  return is_over_ && !failure_ && !has_results();
}

Index LiveJob::frames_pushed() const {
  const Lock lock(mutex_);
  return pushed_;
}

Index LiveJob::chunks() const {
  const Lock lock(mutex_);
  return scheduler_.chunks();
}

Diagnostics LiveJob::diagnostics() const {
  const Lock lock(mutex_);
  return diagnostics_;
}

}  // namespace refocal
