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
constexpr Index kMostBriefBytes = 16 * kMiB;

/// On each device, chunks pass five marks in order, so five counts are its whole state. One device waits for another
/// only where a source or a sink needs its chunks in order.
class Scheduler final : public Interface {
 public:
  Scheduler(const Pass& pass, const PassBindings& bindings, const std::vector<Worker>& workers, Monitor& monitor,
            Stretch& stretch)
      : pass_(pass), monitor_(monitor), stretch_(stretch), tasks_(workers.front().workspace->executor()) {
    for (const ArrayId array : pass.graph.outputs)
      accumulators_.push_back(platform::allocate_pages(pass.accumulator_bytes(array)));
    for (const Worker& worker : workers) {
      worker.workspace->device().activate();
      tracks_.emplace_back(pass, bindings, worker, accumulators_, std::ssize(tracks_));
    }
  }

  ~Scheduler() override {
    for (const Track& track : tracks_) track.workspace.drain();
  }

  void run() {
    std::chrono::microseconds poll = kShortestPoll;
    while (finished_ < end_) {
      monitor_.progress(finished_, pass_.chunks);
      if (advance()) {
        poll = kShortestPoll;
      } else if (const Track& only = tracks_.front(); awaits_only_a_download(only)) {
        only.events(only.writing).downloaded->wait();  // A short job so ends sooner.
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
    for (Track& track : tracks_) {
      if (track.flights.empty()) continue;
      use(track);
      if (finish(track) || release_input(track) || start_write(track) || launch(track)) return true;
    }
    return start_read();
  }

  [[nodiscard]] bool awaits_only_a_download(const Track& track) const {
    return tracks_.size() == 1 && reading_ == end_ && track.launched == track.taken && track.writing == track.finished;
  }

  bool start_read() {
    if (reading_ == end_) return false;
    const bool is_concurrent = tracks_.front().mover.reads_concurrently();
    const auto is_reading = [](const Track& track) {
      return !track.flights.empty() && !track.flights.back().read.done;
    };
    if (!is_concurrent && std::ranges::any_of(tracks_, is_reading)) return false;
    Track& track = freest_track();
    if (!has_room(track)) return false;
    Flight& next = track.take(reading_);
    if (++reading_ % pass_.partials == 0 && stretch_.should_pause()) end_ = reading_;
    next.read.done = !track.mover.stages_input();
    if (!next.read.done) start(next.read, is_concurrent, [&track, &next] { track.mover.read(next.chunk); });
    return true;
  }

  /// It is worth waiting for, since a chunk on a slow device may hold up the writes of all later ones.
  Track& freest_track() {
    if (tracks_.size() == 1) return tracks_.front();
    std::vector<std::array<Index, 3>> loads;
    for (Track& track : tracks_) loads.push_back({use(track).backlog(), track.taken - track.finished, track.taken});
    return tracks_[std::ranges::min_element(loads) - loads.begin()];
  }

  [[nodiscard]] bool has_room(const Track& track) const {
    // A chunk that is read before there is room for its result might have started sooner on another device.
    return track.taken < (tracks_.size() == 1 ? track.released : track.finished) + pass_.concurrency.ring;
  }

  bool launch(Track& track) const {
    if (track.launched == track.taken || track.launched == track.finished + pass_.concurrency.ring) return false;
    Flight& next = track.flight(track.launched);
    if (!next.read.done) return false;
    Stream& stream = track.stream(next.chunk);
    const ChunkEvents& marks = track.events(track.launched);
    stream.record(*marks.started);
    next.uploads = track.mover.upload(next.chunk, stream);
    stream.record(*marks.uploaded);
    track.mover.compute(next.chunk, stream);
    stream.record(*marks.computed);
    next.downloads = track.mover.download(next.chunk, stream);
    stream.record(*marks.downloaded);
    ++track.launched;
    return true;
  }

  static bool release_input(Track& track) {
    if (track.released == track.launched) return false;
    const ChunkEvents& marks = track.events(track.released);
    if (!(track.mover.computes_in_ring() ? marks.computed : marks.uploaded)->reached()) return false;
    ++track.released;
    return true;
  }

  bool start_write(Track& track) {
    if (track.writing == track.released) return false;
    Flight& next = track.flight(track.writing);
    const bool is_concurrent = track.mover.writes_concurrently();
    if (!is_concurrent && next.chunk.index > finished_) return false;
    if (!track.events(track.writing).downloaded->reached()) return false;
    ++track.writing;
    next.write.done = !track.mover.stages_output();
    if (!next.write.done) start(next.write, is_concurrent, [&track, &next] { track.mover.write(next.chunk); });
    return true;
  }

  /// A lone chunk overlaps with nothing, and handing a small one to another thread takes as long as copying it.
  void start(HostTask& task, bool on_any_thread, std::function<void()> work) {
    const bool is_brief = pass_.chunks == 1 && tracks_.front().mover.staged_bytes() <= kMostBriefBytes;
    if (is_brief && on_any_thread) return task.run_here(work);
    tasks_.start(task, std::move(work));
  }

  bool finish(Track& track) {
    if (track.finished == track.writing || !track.flights.front().write.done) return false;
    report_spans(track, track.flights.front());
    track.flights.pop_front();
    ++track.finished;
    finished_ = reading_;
    for (const Track& any : tracks_) {
      if (!any.flights.empty()) finished_ = std::min(finished_, any.flights.front().chunk.index);
    }
    stretch_.done = finished_ - finished_ % pass_.partials;
    return true;
  }

  void report_spans(const Track& track, const Flight& done) {
    const auto report = [&](Span span) {
      span.chunk = done.chunk.index;
      span.stream = track.stream_number(done.chunk);
      monitor_.span(span);
    };
    const ChunkEvents& marks = track.events(done.chunk.turn);
    const double uploaded = track.time_of(*marks.uploaded);
    const double computed = track.time_of(*marks.computed);
    const double started = done.uploads ? track.time_of(*marks.started) : uploaded;
    const double downloaded = done.downloads ? track.time_of(*marks.downloaded) : computed;
    if (done.read.span) report(*done.read.span);
    if (done.uploads) report({.phase = Phase::upload, .begin = started, .end = uploaded});
    report({.phase = Phase::compute, .begin = uploaded, .end = computed});
    if (done.downloads) report({.phase = Phase::download, .begin = computed, .end = downloaded});
    if (done.write.span) report(*done.write.span);
  }

  /// Makes its device the current one, which a lone one stays.
  Track& use(Track& track) const {
    if (tracks_.size() > 1) track.workspace.device().activate();
    return track;
  }

  const Pass& pass_;
  Monitor& monitor_;
  Stretch& stretch_;
  std::vector<Buffer> accumulators_;
  std::deque<Track> tracks_;

  // finished_ <= reading_ <= end_. All chunks before finished_ have been written, and maybe some after it.
  Index end_ = stretch_.end;
  Index reading_ = stretch_.done;
  Index finished_ = stretch_.done;

  HostTasks tasks_;
};

}  // namespace

void run_pass(const Pass& pass, const PassBindings& bindings, const std::vector<Worker>& workers, Monitor& monitor,
              Stretch& stretch) {
  Scheduler(pass, bindings, workers, monitor, stretch).run();
}

}  // namespace refocal
