#include "engine/runtime/scheduler.hpp"

#include <deque>

#include "engine/platform/platform.hpp"
#include "engine/runtime/device_queue.hpp"

namespace refocal {
namespace {

using namespace std::chrono_literals;

// Events are polled, because a stream callback would stall its stream and is never called after a fault.
constexpr std::chrono::microseconds kShortestPoll = 30us;
constexpr std::chrono::microseconds kLongestPoll = 500us;
constexpr Index kMaxBriefBytes = 16 * kMiB;

/// On each device, chunks go through five states in order, so five counts describe its queue. One device waits for
/// another only where a source or a sink needs its chunks in order.
class Scheduler final : public Interface {
 public:
  Scheduler(const Pass& pass, const PassBindings& bindings, const std::vector<Worker>& workers, Monitor& monitor,
            ChunkRange& range)
      : pass_(pass), monitor_(monitor), range_(range), tasks_(workers.front().workspace->executor()) {
    for (const ArrayId array : pass.graph.outputs)
      accumulators_.push_back(platform::allocate_pages(pass.accumulator_bytes(array)));
    for (const Worker& worker : workers) {
      worker.workspace->device().activate();
      queues_.emplace_back(pass, bindings, worker, accumulators_, std::ssize(queues_));
    }
  }

  ~Scheduler() override {
    if (finished_ == end_) return;  // Every chunk's last event has been reached.
    for (const DeviceQueue& queue : queues_) queue.workspace.drain();
  }

  void run() {
    std::chrono::microseconds poll = kShortestPoll;
    while (finished_ < end_) {
      monitor_.progress(finished_, pass_.chunks);
      if (advance()) {
        poll = kShortestPoll;
      } else if (DeviceQueue& only = queues_.front(); awaits_only_a_download(only)) {
        only.chunk_in_flight(only.writing).downloaded->wait();  // This ends a short job sooner than polling.
      } else {
        tasks_.wait(poll);
        poll = std::min(poll + poll / 4, kLongestPoll);
      }
    }
    monitor_.progress(finished_, pass_.chunks);
  }

 private:
  /// Takes one step, the latest in a chunk's life that is possible, as that frees buffers for the others.
  bool advance() {
    for (DeviceQueue& queue : queues_) {
      if (queue.in_flight.empty()) continue;
      use(queue);
      if (finish(queue) || release_input(queue) || start_write(queue) || launch(queue)) return true;
    }
    return start_read();
  }

  [[nodiscard]] bool awaits_only_a_download(const DeviceQueue& queue) const {
    return queues_.size() == 1 && reading_ == end_ && queue.launched == queue.taken && queue.writing == queue.finished;
  }

  bool start_read() {
    if (reading_ == end_) return false;
    const bool is_concurrent = queues_.front().mover.reads_concurrently();
    const auto is_reading = [](const DeviceQueue& queue) {
      return !queue.in_flight.empty() && !queue.in_flight.back().read.done;
    };
    if (!is_concurrent && std::ranges::any_of(queues_, is_reading)) return false;
    DeviceQueue& queue = freest_queue();
    if (!has_room(queue)) return false;
    ChunkInFlight& next = queue.take(reading_);
    if (++reading_ % pass_.partials == 0 && range_.should_pause()) end_ = reading_;
    next.read.done = !queue.mover.stages_input();
    if (!next.read.done) start(next.read, is_concurrent, [&queue, &next] { queue.mover.read(next.chunk); });
    return true;
  }

  /// Returns the queue with the least backlog. It is worth waiting for room there, since a chunk on a slow device may
  /// hold up the writes of all later ones.
  DeviceQueue& freest_queue() {
    if (queues_.size() == 1) return queues_.front();
    std::vector<std::array<Index, 3>> loads;
    for (DeviceQueue& queue : queues_)
      loads.push_back({use(queue).backlog(), queue.taken - queue.finished, queue.taken});
    return queues_[std::ranges::min_element(loads) - loads.begin()];
  }

  [[nodiscard]] bool has_room(const DeviceQueue& queue) const {
    // A chunk that is read before there is room for its result might have started sooner on another device.
    return queue.taken < (queues_.size() == 1 ? queue.released : queue.finished) + pass_.concurrency.ring;
  }

  bool launch(DeviceQueue& queue) const {
    if (queue.launched == queue.taken || queue.launched == queue.finished + pass_.concurrency.ring) return false;
    if (!queue.chunk_in_flight(queue.launched).read.done) return false;
    queue.launch();
    return true;
  }

  static bool release_input(DeviceQueue& queue) {
    if (queue.released == queue.launched) return false;
    const ChunkInFlight& next = queue.chunk_in_flight(queue.released);
    Event& last_use = *(queue.mover.computes_in_ring() ? next.computed : next.uploaded);
    if (queue.mover.stages_input() && !last_use.reached()) return false;
    ++queue.released;
    return true;
  }

  bool start_write(DeviceQueue& queue) {
    if (queue.writing == queue.released) return false;
    ChunkInFlight& next = queue.chunk_in_flight(queue.writing);
    const bool is_concurrent = queue.mover.writes_concurrently();
    if (!is_concurrent && next.chunk.index > finished_) return false;
    if (!next.downloaded->reached()) return false;
    ++queue.writing;
    next.write.done = !queue.mover.stages_output();
    if (!next.write.done) start(next.write, is_concurrent, [&queue, &next] { queue.mover.write(next.chunk); });
    return true;
  }

  /// A lone chunk overlaps with nothing, and handing a small one to another thread takes as long as copying it.
  void start(HostTask& task, bool on_any_thread, std::function<void()> work) {
    const bool is_brief = pass_.chunks == 1 && queues_.front().mover.staged_bytes() <= kMaxBriefBytes;
    if (is_brief && on_any_thread) return task.run_here(work);
    tasks_.start(task, std::move(work));
  }

  bool finish(DeviceQueue& queue) {
    if (queue.finished == queue.writing || !queue.in_flight.front().write.done) return false;
    report_spans(queue, queue.in_flight.front());
    queue.in_flight.pop_front();
    ++queue.finished;
    finished_ = reading_;
    for (const DeviceQueue& any : queues_) {
      if (!any.in_flight.empty()) finished_ = std::min(finished_, any.in_flight.front().chunk.index);
    }
    range_.done = finished_ - finished_ % pass_.partials;
    return true;
  }

  void report_spans(const DeviceQueue& queue, const ChunkInFlight& done) {
    const auto report = [&](Span span) {
      span.chunk = done.chunk.index;
      span.stream = queue.stream_number(done.chunk);
      monitor_.span(span);
    };
    const bool uploads = done.uploaded != done.started;
    const bool downloads = done.downloaded != done.computed;
    const double uploaded = queue.time_of(*done.uploaded);
    const double computed = queue.time_of(*done.computed);
    const double started = uploads ? queue.time_of(*done.started) : uploaded;
    const double downloaded = downloads ? queue.time_of(*done.downloaded) : computed;
    if (done.read.span) report(*done.read.span);
    if (uploads) report({.phase = Phase::upload, .begin = started, .end = uploaded});
    report({.phase = Phase::compute, .begin = uploaded, .end = computed});
    if (downloads) report({.phase = Phase::download, .begin = computed, .end = downloaded});
    if (done.write.span) report(*done.write.span);
  }

  /// Makes the queue's device the current one. A lone device is current already.
  DeviceQueue& use(DeviceQueue& queue) const {
    if (queues_.size() > 1) queue.workspace.device().activate();
    return queue;
  }

  const Pass& pass_;
  Monitor& monitor_;
  ChunkRange& range_;
  std::vector<Buffer> accumulators_;
  std::deque<DeviceQueue> queues_;

  // finished_ <= reading_ <= end_. All chunks before finished_ have been written, and maybe some after it.
  Index end_ = range_.end;
  Index reading_ = range_.done;
  Index finished_ = range_.done;

  HostTasks tasks_;
};

}  // namespace

void run_pass(const Pass& pass, const PassBindings& bindings, const std::vector<Worker>& workers, Monitor& monitor,
              ChunkRange& range) {
  Scheduler(pass, bindings, workers, monitor, range).run();
}

}  // namespace refocal
