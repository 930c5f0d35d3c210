#include "engine/runtime/scheduler.hpp"

#include <deque>

#include "engine/core/clock.hpp"
#include "engine/runtime/host_tasks.hpp"

namespace refocal {
namespace {

using namespace std::chrono_literals;

// Events are polled, because a stream callback would stall its stream and is never called after a fault.
constexpr std::chrono::microseconds kShortestPoll = 30us;
constexpr std::chrono::microseconds kLongestPoll = 500us;
constexpr Index kMostBriefBytes = 16 * kMiB;

/// A chunk between the start of its read and the end of its write.
struct Flight {
  Chunk chunk;
  HostTask read;
  HostTask write{Phase::write};
  bool uploads = false;
  bool downloads = false;
  /// Of its relayed pieces. Each trip fills in its own.
  std::deque<Relay::Ticket> pieces;
};

using Parts = std::vector<std::function<void()>>;

Parts timed(std::vector<Relay::Trip> trips, Flight& flight) {
  Parts parts;
  for (Relay::Trip& next : trips) {
    parts.emplace_back([trip = std::move(next), &ticket = flight.pieces.emplace_back()] { trip(ticket); });
  }
  return parts;
}

/// Chunks pass five marks, each in order, so five counts are the whole state. Chunk i runs on stream i % streams,
/// whose order keeps its device memory safe, and is staged in buffer i % ring, which the counts keep safe. Where
/// a relay bypasses both, a chunk has its stream to itself from its read to its write.
class Scheduler final : public Interface {
 public:
  Scheduler(const Pass& pass, const PassBindings& bindings, Workspace& workspace, Monitor& monitor, Stretch& stretch)
      : pass_(pass),
        workspace_(workspace),
        monitor_(monitor),
        stretch_(stretch),
        mover_(pass, bindings, workspace, stretch.done),
        tasks_(workspace.executor()) {}

  ~Scheduler() override {
    tasks_.wait_for_all();  // First, since a task may still start a copy.
    workspace_.drain();
  }

  void run() {
    set_up();
    std::chrono::microseconds poll = kShortestPoll;
    while (finished_ < end_) {
      monitor_.progress(finished_, pass_.chunks);
      if (advance()) {
        poll = kShortestPoll;
      } else if (launched_ == end_ && writing_ == finished_) {
        events(writing_).downloaded->wait();  // Nothing else can happen first, and a short job ends sooner.
      } else {
        tasks_.wait(poll);
        poll = std::min(poll + poll / 4, kLongestPoll);
      }
    }
    monitor_.progress(finished_, pass_.chunks);
  }

 private:
  void set_up() {
    workspace_.stream(pass_.concurrency.streams - 1);
    workspace_.events(pass_.concurrency.ring - 1);
    workspace_.stream(0).record(workspace_.origin());
    workspace_.origin().wait();
    origin_ = now();
  }

  /// Takes one step, the latest in a chunk's life that is possible, as that frees buffers for the others.
  bool advance() { return finish() || release_input() || start_write() || launch() || start_read(); }

  bool start_read() {
    if (reading_ == end_ || reading_ == released_ + pass_.concurrency.ring) return false;
    if (mover_.relays() && reading_ == finished_ + pass_.concurrency.streams) return false;
    if (!mover_.reads_concurrently() && reading_ > launched_ && !flight(reading_ - 1).read.done) return false;
    Flight& next = flights_.emplace_back();
    next.chunk = {reading_, cover(pass_.graph, pass_.chunk(reading_))};
    if (++reading_ % pass_.partials == 0 && stretch_.should_pause()) end_ = reading_;
    Parts parts = timed(mover_.relay_inputs(next.chunk), next);
    if (mover_.stages_input()) parts.emplace_back([this, &next] { mover_.read(next.chunk); });
    start(next.read, std::move(parts), mover_.reads_concurrently());
    return true;
  }

  bool launch() {
    if (launched_ == reading_ || launched_ == finished_ + pass_.concurrency.ring) return false;
    Flight& next = flight(launched_);
    if (!next.read.done) return false;
    if (!std::ranges::all_of(next.pieces, Relay::has_landed)) return false;
    Stream& stream = workspace_.stream(launched_ % pass_.concurrency.streams);
    const ChunkEvents& marks = events(launched_);
    stream.record(*marks.started);
    next.uploads = mover_.upload(next.chunk, stream);
    stream.record(*marks.uploaded);
    mover_.compute(next.chunk, stream);
    stream.record(*marks.computed);
    next.downloads = mover_.download(next.chunk, stream);
    stream.record(*marks.downloaded);
    ++launched_;
    return true;
  }

  bool release_input() {
    if (released_ == launched_) return false;
    const ChunkEvents& marks = events(released_);
    if (!(mover_.computes_in_ring() ? marks.computed : marks.uploaded)->reached()) return false;
    ++released_;
    return true;
  }

  bool start_write() {
    if (writing_ == released_ || (!mover_.writes_concurrently() && writing_ > finished_)) return false;
    if (!events(writing_).downloaded->reached()) return false;
    Flight& next = flight(writing_++);
    Parts parts = timed(mover_.relay_outputs(next.chunk), next);
    if (mover_.stages_output()) parts.emplace_back([this, &next] { mover_.write(next.chunk); });
    start(next.write, std::move(parts), mover_.writes_concurrently());
    return true;
  }

  /// A lone chunk overlaps with nothing, and handing a small one to another thread takes as long as copying it.
  void start(HostTask& task, Parts parts, bool on_any_thread) {
    const bool is_brief = pass_.chunks == 1 && pass_.stream_bytes <= kMostBriefBytes && parts.size() == 1;
    is_brief&& on_any_thread ? task.run_here(parts.front()) : tasks_.start(task, std::move(parts));
  }

  bool finish() {
    if (finished_ == writing_ || !flights_.front().write.done) return false;
    report_spans(flights_.front());
    flights_.pop_front();
    if (++finished_ % pass_.partials == 0) stretch_.done = finished_;
    return true;
  }

  void report_spans(const Flight& done) {
    const Index index = done.chunk.index;
    const auto report = [&](Span span) {
      span.chunk = index;
      span.stream = index % pass_.concurrency.streams;
      monitor_.span(span);
    };
    const auto time_of = [&](const auto& event) { return origin_ + event->seconds_since(workspace_.origin()); };
    const ChunkEvents& marks = events(index);
    const double uploaded = time_of(marks.uploaded);
    const double computed = time_of(marks.computed);
    std::ranges::for_each(done.read.spans, report);
    if (done.uploads) report({.phase = Phase::upload, .begin = time_of(marks.started), .end = uploaded});
    report({.phase = Phase::compute, .begin = uploaded, .end = computed});
    if (done.downloads) report({.phase = Phase::download, .begin = computed, .end = time_of(marks.downloaded)});
    std::ranges::for_each(done.write.spans, report);
    for (const Relay::Ticket& piece : done.pieces) {
      for (const Span& slice : piece.spans) {
        if (slice.end > 0) report(slice);
      }
    }
  }

  Flight& flight(Index chunk) { return flights_[chunk - finished_]; }
  ChunkEvents& events(Index chunk) { return workspace_.events(chunk % pass_.concurrency.ring); }

  const Pass& pass_;
  Workspace& workspace_;
  Monitor& monitor_;
  Stretch& stretch_;
  ChunkMover mover_;
  double origin_ = 0;

  // finished_ <= writing_ <= released_ <= launched_ <= reading_ <= end_
  Index end_ = pass_.chunks;
  Index reading_ = stretch_.done;
  Index launched_ = stretch_.done;
  Index released_ = stretch_.done;
  Index writing_ = stretch_.done;
  Index finished_ = stretch_.done;

  std::deque<Flight> flights_;
  HostTasks tasks_;
};

}  // namespace

void run_pass(const Pass& pass, const PassBindings& bindings, Workspace& workspace, Monitor& monitor,
              Stretch& stretch) {
  Scheduler(pass, bindings, workspace, monitor, stretch).run();
}

}  // namespace refocal
