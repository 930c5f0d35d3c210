#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <limits>
#include <mutex>
#include <shared_mutex>
#include <utility>
#include <vector>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/last_error.hpp"
#include "engine/platform/process_limits.hpp"

namespace refocal::platform {
namespace {

/// A worker takes a stack of 4 MiB, and the rest is what allocators keep for it.
constexpr Index kThreadDataBytes = 6 * kMiB;
/// glibc also reserves addresses for a heap of each thread's own.
constexpr Index kMallocArenaBytes = 64 * kMiB;

std::optional<Index> soft_limit(int resource) {
  rlimit limit{};
  REFOCAL_CHECK(getrlimit(resource, &limit) == 0);
  return std::in_range<Index>(limit.rlim_cur) ? std::optional(static_cast<Index>(limit.rlim_cur)) : std::nullopt;
}

void* wait_at_gate(void* gate) {
  const std::shared_lock passing(*static_cast<std::shared_mutex*>(gate));
  return nullptr;
}

}  // namespace

std::optional<Index> address_space_left(Index threads) {
  const std::optional<Index> mapped_limit = soft_limit(RLIMIT_AS);
  const std::optional<Index> data_limit = soft_limit(RLIMIT_DATA);
  if (!mapped_limit && !data_limit) return std::nullopt;
  // The table counts pages. The first number is all that is mapped, and the sixth is what is private and writable.
  std::array<Index, 6> pages{};
  std::ifstream table("/proc/self/statm");
  for (Index& count : pages) table >> count;
  const auto left = [](std::optional<Index> limit, Index used_pages, Index more) {
    return limit ? *limit - used_pages * sysconf(_SC_PAGESIZE) - more : std::numeric_limits<Index>::max();
  };
  return std::min(left(mapped_limit, pages.front(), threads * (kThreadDataBytes + kMallocArenaBytes)),
                  left(data_limit, pages.back(), threads * kThreadDataBytes));
}

std::optional<Index> open_file_limit() { return soft_limit(RLIMIT_NOFILE); }

void share_malloc_arenas() { mallopt(M_ARENA_MAX, 1); }

int count_startable_threads(int count) {
  // std::thread would free memory in each new thread, and so leave a malloc arena behind for each.
  std::vector<pthread_t> started;
  started.reserve(count);
  std::shared_mutex gate;
  {
    const std::lock_guard closed(gate);
    pthread_attr_t attributes;
    REFOCAL_CHECK(pthread_attr_init(&attributes) == 0);
    pthread_attr_setstacksize(&attributes, kMiB);  // If that is refused, the default serves.
    for (pthread_t thread{};
         std::ssize(started) < count && pthread_create(&thread, &attributes, wait_at_gate, &gate) == 0;)
      started.push_back(thread);
    pthread_attr_destroy(&attributes);
  }
  for (const pthread_t thread : started) REFOCAL_CHECK(pthread_join(thread, nullptr) == 0);
  return static_cast<int>(started.size());
}

CoreSet affinity_mask() {
  CoreSet cores;
  std::array<cpu_set_t, CoreSet{}.size() / CPU_SETSIZE> sets{};
  if (sched_getaffinity(0, sizeof sets, sets.data()) != 0)
    throw RunError(text("cannot tell which cores may be used: {}", last_error()));
  for (std::size_t core = 0; core < cores.size(); ++core)
    cores[core] = CPU_ISSET_S(core, sizeof sets, sets.data()) != 0;
  return cores;
}

}  // namespace refocal::platform
