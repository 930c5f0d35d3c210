#include "engine/runtime/relay.hpp"

#include <algorithm>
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

}  // namespace

void Relay::Lane::start(Span& timed, Phase phase, const std::byte* from, std::byte* to, Index bytes) {
  timed = {.phase = phase, .begin = now()};
  const Region all = whole({bytes});
  queue->stream->record(*queue->started);
  queue->stream->copy(Runs(all, all, all, 1), from, to);
  queue->stream->record(*queue->ended);
  span = &timed;
}

void Relay::Lane::finish() {
  if (span == nullptr) return;
  queue->ended->wait();
  span->end = span->begin + queue->ended->seconds_since(*queue->started);
  span = nullptr;
}

Relay::Relay(Workspace& workspace, std::byte* pinned, Index lanes)
    : device_(workspace.device()), piece_bytes_(workspace.relay_rules().piece_bytes) {
  for (Index lane = 0; lane < lanes; ++lane)
    free_.push_back({&workspace.copy_queue(lane), pinned + lane * piece_bytes_});
}

void Relay::add_uploads(const Runs& runs, const std::byte* host, std::byte* device, std::vector<Trip>& trips) {
  for (const Interval piece : cut_into_pieces(runs, nullptr, piece_bytes_)) {
    trips.emplace_back([=, this](Span& span) {
      on_a_lane([&](Lane& lane) {
        move_piece(runs, piece, [&](Runs::Offsets at, Index bytes) {
          copy_in_cache(lane.buffer + (at.to - piece.begin), host + at.from, bytes);
        });
        lane.start(span, Phase::upload, lane.buffer, device + piece.begin, piece.size);
      });
    });
  }
}

void Relay::add_downloads(const Runs& runs, const std::byte* device, std::byte* host, std::vector<Trip>& trips) {
  for (const Interval piece : cut_into_pieces(runs, host, piece_bytes_)) {
    trips.emplace_back([=, this](Span& span) {
      on_a_lane([&](Lane& lane) {
        lane.start(span, Phase::download, device + piece.begin, lane.buffer, piece.size);
        // A new result's page takes longer to clear than the piece takes to come.
        move_piece(runs, {piece.begin, 1}, [&](Runs::Offsets at, Index) { host[at.to] = {}; });
        lane.finish();
        move_piece(runs, piece, [&](Runs::Offsets at, Index bytes) {
          copy_in_cache(host + at.to, lane.buffer + (at.from - piece.begin), bytes);
        });
      });
    });
  }
}

bool Relay::has_landed(const Span& span) {
  const std::lock_guard lock(mutex_);
  const auto lane = std::ranges::find(free_, &span, &Lane::span);
  if (lane == free_.end()) return true;
  if (!lane->queue->ended->reached()) return false;
  lane->finish();
  return true;
}

void Relay::on_a_lane(const std::function<void(Lane&)>& trip) {
  device_.activate();
  std::unique_lock lock(mutex_);
  freed_.wait(lock, [&] { return !free_.empty(); });
  // The last is the warmest, and the first the likeliest to be idle.
  const auto chosen = free_.back().span == nullptr ? free_.end() - 1 : free_.begin();
  chosen->finish();  // Under the lock, so that has_landed finds every copy that is under way.
  Lane lane = *chosen;
  free_.erase(chosen);
  lock.unlock();
  try {
    trip(lane);
  } catch (...) {
    lane.queue->stream->drain();
    give_back({lane.queue, lane.buffer});
    throw;
  }
  give_back(lane);
}

void Relay::give_back(Lane lane) {
  const std::lock_guard lock(mutex_);
  free_.push_back(lane);
  freed_.notify_one();
}

}  // namespace refocal
