#include "engine/runtime/relay.hpp"

#include <cstring>

#include "engine/core/clock.hpp"
#include "engine/core/host_copy.hpp"

namespace refocal {
namespace {

/// Given a whole piece, memcpy would write round the cache.
void copy_in_cache(std::byte* to, const std::byte* from, Index bytes) {
  constexpr Index kMost = 128 * kKiB;
  for (Index done = 0; done < bytes; done += kMost) std::memcpy(to + done, from + done, std::min(kMost, bytes - done));
}

void start_copy(const CopyQueue& queue, const std::byte* from, std::byte* to, Index bytes) {
  const Region all = whole({bytes});
  queue.stream->record(*queue.started);
  queue.stream->copy(Runs(all, all, all, 1), from, to);
  queue.stream->record(*queue.ended);
}

/// Returns how long it took.
double finish_copy(const CopyQueue& queue) {
  queue.ended->wait();
  return queue.ended->seconds_since(*queue.started);
}

}  // namespace

Relay::Relay(Workspace& workspace, std::byte* pinned, Index lanes)
    : device_(workspace.device()), piece_bytes_(workspace.relay_rules().piece_bytes) {
  for (Index lane = 0; lane < lanes; ++lane)
    free_.push_back({&workspace.copy_queue(lane), pinned + lane * piece_bytes_});
}

void Relay::add_uploads(const Runs& runs, const std::byte* host, std::byte* device, std::vector<Trip>& trips) {
  for (const Interval piece : cut_into_pieces(runs, nullptr, piece_bytes_)) {
    const auto upload = [=](const Lane& lane) {
      move_piece(runs, piece, [&](Runs::Offsets at, Index bytes) {
        copy_in_cache(lane.buffer + (at.to - piece.begin), host + at.from, bytes);
      });
      const double begin = now();
      start_copy(*lane.queue, lane.buffer, device + piece.begin, piece.size);
      return Span{.phase = Phase::upload, .begin = begin, .end = begin + finish_copy(*lane.queue)};
    };
    trips.emplace_back([this, upload] { return on_a_lane(upload); });
  }
}

void Relay::add_downloads(const Runs& runs, const std::byte* device, std::byte* host, std::vector<Trip>& trips) {
  for (const Interval piece : cut_into_pieces(runs, host, piece_bytes_)) {
    const auto download = [=](const Lane& lane) {
      const double begin = now();
      start_copy(*lane.queue, device + piece.begin, lane.buffer, piece.size);
      // A new result's page takes longer to clear than the piece takes to come.
      move_piece(runs, {piece.begin, 1}, [&](Runs::Offsets at, Index) { host[at.to] = {}; });
      const double seconds = finish_copy(*lane.queue);
      move_piece(runs, piece, [&](Runs::Offsets at, Index bytes) {
        copy_in_cache(host + at.to, lane.buffer + (at.from - piece.begin), bytes);
      });
      return Span{.phase = Phase::download, .begin = begin, .end = begin + seconds};
    };
    trips.emplace_back([this, download] { return on_a_lane(download); });
  }
}

Span Relay::on_a_lane(const std::function<Span(const Lane&)>& trip) {
  device_.activate();
  std::unique_lock lock(mutex_);
  freed_.wait(lock, [&] { return !free_.empty(); });
  const Lane lane = free_.back();
  free_.pop_back();
  lock.unlock();
  try {
    const Span span = trip(lane);
    give_back(lane);
    return span;
  } catch (...) {
    lane.queue->stream->drain();
    give_back(lane);
    throw;
  }
}

void Relay::give_back(Lane lane) {
  const std::lock_guard lock(mutex_);
  free_.push_back(lane);
  freed_.notify_one();
}

}  // namespace refocal
