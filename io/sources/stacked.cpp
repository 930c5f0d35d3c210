#include "io/sources/stacked.hpp"

#include <algorithm>
#include <atomic>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/tbb_executor.hpp"
#include "io/sources/storage_chunks.hpp"

namespace refocal {
namespace {

Shape with_first_axis(Index extent, Shape shape) {
  shape.insert(shape.begin(), extent);
  return shape;
}

std::unique_ptr<Source> open_member(const StackMembers& members, Index number, const ArraySpec& first) {
  std::unique_ptr<Source> member = members.open(number);
  if (member->spec() != first) {
    throw InputError(text("{} is {}, but {} is {}, so they are not one array", members.name(0), first.describe(),
                          members.name(number), member->spec().describe()));
  }
  return member;
}

/// Which fault is named does not depend on the threads.
void check_members(const StackMembers& members, const ArraySpec& first, Executor& executor) {
  std::mutex mutex;
  std::atomic<Index> earliest = members.count;
  std::string fault;
  executor.parallel_for(members.count, [&](Index number) {
    try {
      if (number > 0 && number < earliest) open_member(members, number, first);
    } catch (const InputError& error) {
      const std::lock_guard lock(mutex);
      if (number > earliest) return;
      earliest = number;
      fault = error.what();
    }
  });
  if (earliest < members.count) throw InputError(fault);
}

/// Its storage chunks are made of the members' own, so that it alone has to keep any.
class StackedSource final : public ChunkedSource {
 public:
  StackedSource(StackMembers members, const ArraySpec& member, const Shape& storage_chunk)
      : ChunkedSource(member.stacked(members.count), with_first_axis(1, storage_chunk)),
        members_(std::move(members)),
        member_(member),
        max_idle_(storage_chunk == member.shape ? 0 : available_threads()) {}

 private:
  /// The member that was used last comes first.
  using Opened = std::list<std::pair<Index, std::unique_ptr<Source>>>;

  void decode(const Block& storage_chunk) override {
    const Region frame(storage_chunk.region.begin() + 1, storage_chunk.region.end());
    Opened held = take(storage_chunk.region.front().begin);
    CallingThread thread;
    held.front().second->read(intersect(frame, whole(member_.shape)), {storage_chunk.data, frame}, thread);
    const std::lock_guard lock(idle_mutex_);
    idle_.splice(idle_.begin(), held);
    // It is closed once the lock is free.
    if (std::ssize(idle_) > max_idle_) held.splice(held.begin(), idle_, std::prev(idle_.end()));
  }

  /// A thread has a member to itself, as not every source is concurrent.
  Opened take(Index number) {
    Opened taken;
    {
      const std::lock_guard lock(idle_mutex_);
      const auto found = std::ranges::find(idle_, number, &Opened::value_type::first);
      if (found != idle_.end()) taken.splice(taken.begin(), idle_, found);
    }
    try {
      if (taken.empty()) taken.emplace_front(number, open_member(members_, number, member_));
    } catch (const InputError& error) {
      throw RunError(error.what());
    }
    return taken;
  }

  StackMembers members_;
  ArraySpec member_;
  Index max_idle_;
  std::mutex idle_mutex_;
  Opened idle_;
};

}  // namespace

std::unique_ptr<Source> make_stacked_source(StackMembers members, Executor& executor) {
  constexpr Index kStorageChunkBytes = 4 * kMiB;
  const std::unique_ptr<Source> first = members.open(0);
  const ArraySpec& spec = first->spec();
  if (std::ssize(spec.shape) >= kMaxAxes)
    throw InputError(text("{} has {} axes, and no array has more", members.name(0), kMaxAxes));
  check_members(members, spec, executor);
  const Shape storage_chunk = spec.elements() == 0 ? Shape(spec.rank(), 1)
                                                   : dense_tile(spec.shape, kStorageChunkBytes / spec.dtype.bytes(),
                                                                first->chunk_layout().storage_chunk);
  return std::make_unique<StackedSource>(std::move(members), spec, storage_chunk);
}

}  // namespace refocal
