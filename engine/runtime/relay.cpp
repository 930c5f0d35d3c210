#include "engine/runtime/relay.hpp"

#include <algorithm>
#include <cstring>

#include "engine/core/clock.hpp"
#include "engine/core/host_copy.hpp"

namespace refocal {
namespace {

/// Given a whole slice, memcpy would write round the cache.
void copy_in_cache(std::byte* to, const std::byte* from, Index bytes) {
  constexpr Index kMost = 128 * kKiB;
  for (Index done = 0; done < bytes; done += kMost) std::memcpy(to + done, from + done, std::min(kMost, bytes - done));
}

}  // namespace

void Relay::Slot::start(Ticket& owner, Span& timed, const std::byte* from, std::byte* to, Index bytes) {
  timed = {.phase = from == buffer ? Phase::upload : Phase::download, .begin = now(), .copy_stream = number};
  const Region all = whole({bytes});
  queue->stream->record(*queue->started);
  queue->stream->copy(Runs(all, all, all, 1), from, to);
  queue->stream->record(*queue->ended);
  ticket = &owner;
  span = &timed;
  ++owner.under_way;
}

void Relay::Slot::finish() {
  if (ticket == nullptr) return;
  queue->ended->wait();
  span->end = span->begin + queue->ended->seconds_since(*queue->started);
  --std::exchange(ticket, nullptr)->under_way;
}

Relay::Relay(Workspace& workspace, std::byte* pinned, Index lanes)
    : device_(workspace.device()), piece_bytes_(workspace.relay_rules().piece_bytes), lanes_(lanes) {
  Index number = 0;
  for (Lane& lane : lanes_) {
    for (Slot& slot : lane.slots) {
      slot = {&workspace.copy_queue(number), pinned + number * (piece_bytes_ / kSlices), number};
      ++number;
    }
  }
}

void Relay::for_each_slice(Interval piece, const std::function<void(std::size_t, Interval)>& visit) const {
  const Index bytes = piece_bytes_ / kSlices;
  for (Index begin = piece.begin; begin < piece.end(); begin += bytes)
    visit((begin - piece.begin) / bytes, {begin, std::min(bytes, piece.end() - begin)});
}

void Relay::add_uploads(const Runs& runs, const std::byte* host, std::byte* device, std::vector<Trip>& trips) {
  for (const Interval piece : cut_into_pieces(runs, nullptr, piece_bytes_)) {
    trips.emplace_back([=, this](Ticket& ticket) {
      on_own_lane(ticket, [&](Lane& lane) {
        for_each_slice(piece, [&](std::size_t number, Interval slice) {
          Slot& slot = lane.slots.at(number);
          slot.finish();
          move_piece(runs, slice, [&](Runs::Offsets at, Index bytes) {
            copy_in_cache(slot.buffer + (at.to - slice.begin), host + at.from, bytes);
          });
          slot.start(ticket, ticket.spans.at(number), slot.buffer, device + slice.begin, slice.size);
        });
      });
    });
  }
}

void Relay::add_downloads(const Runs& runs, const std::byte* device, std::byte* host, std::vector<Trip>& trips) {
  for (const Interval piece : cut_into_pieces(runs, host, piece_bytes_)) {
    trips.emplace_back([=, this](Ticket& ticket) {
      on_own_lane(ticket, [&](Lane& lane) {
        for_each_slice(piece, [&](std::size_t number, Interval slice) {
          Slot& slot = lane.slots.at(number);
          slot.finish();
          slot.start(ticket, ticket.spans.at(number), device + slice.begin, slot.buffer, slice.size);
        });
        // A new result's page takes longer to clear than the piece takes to come.
        move_piece(runs, {piece.begin, 1}, [&](Runs::Offsets at, Index) { host[at.to] = {}; });
        for_each_slice(piece, [&](std::size_t number, Interval slice) {
          Slot& slot = lane.slots.at(number);
          slot.finish();
          move_piece(runs, slice, [&](Runs::Offsets at, Index bytes) {
            copy_in_cache(host + at.to, slot.buffer + (at.from - slice.begin), bytes);
          });
        });
      });
    });
  }
}

bool Relay::has_landed(Ticket& ticket) {
  if (ticket.under_way == 0) return true;
  // A later trip on that lane finishes what it finds there.
  if (const std::unique_lock lock(ticket.lane->mutex, std::try_to_lock); lock) {
    for (Slot& slot : ticket.lane->slots) {
      if (slot.ticket == &ticket && slot.queue->ended->reached()) slot.finish();
    }
  }
  return ticket.under_way == 0;
}

void Relay::on_own_lane(Ticket& ticket, const std::function<void(Lane&)>& trip) {
  device_.activate();
  std::unique_lock lock(mutex_);
  const std::size_t place = std::ranges::find(threads_, std::this_thread::get_id()) - threads_.begin();
  if (place == threads_.size()) threads_.push_back(std::this_thread::get_id());
  lock.unlock();
  ticket.lane = &lanes_[place % lanes_.size()];
  const std::lock_guard held(ticket.lane->mutex);
  trip(*ticket.lane);
}

}  // namespace refocal
