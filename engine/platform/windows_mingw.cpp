// Mends faults in the runtime of MinGW's GCC 14. The linker puts each __wrap_NAME in the place of NAME.

#include <dirent.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <thread>

#include "engine/platform/windows_api.hpp"

extern "C" BOOLEAN NTAPI RtlDllShutdownInProgress();

namespace {

using ThreadBody = void* (*)(void*);

struct ThreadStart {
  ThreadBody body;
  void* argument;
};

/// It is held while a thread is being made. Unlike std::mutex, it needs no constructor to have run.
SRWLOCK making_thread = SRWLOCK_INIT;

void* start_once_made(void* given) {
  const ThreadStart start = *std::unique_ptr<ThreadStart>(static_cast<ThreadStart*>(given));
  AcquireSRWLockShared(&making_thread);
  ReleaseSRWLockShared(&making_thread);
  return start.body(start.argument);
}

/// Destroys a thread_local object. A thread's make a list, with the newest first.
struct Finaliser {
  void (*destroy)(void*);
  void* object;
  Finaliser* older;
};

void WINAPI finalise_thread(void* newest) {
  // At the end of the process the other threads have been killed, perhaps with locks in their hands.
  if (RtlDllShutdownInProgress() != 0) return;
  for (auto* next = static_cast<Finaliser*>(newest); next != nullptr;) {
    const std::unique_ptr<Finaliser> finaliser(next);
    finaliser->destroy(finaliser->object);
    next = finaliser->older;
  }
}

}  // namespace

/// In a DLL, the original destroys the last thread's thread_local objects twice when the process ends.
extern "C" int __wrap___cxa_thread_atexit(void (*destroy)(void*), void* object, void* /*module*/) {
  static const DWORD slot = FlsAlloc(finalise_thread);
  auto* const newest = new Finaliser{destroy, object, static_cast<Finaliser*>(FlsGetValue(slot))};
  if (FlsSetValue(slot, newest) != 0) return 0;
  delete newest;
  return -1;
}

extern "C" int __real___gthr_win32_create(__gthread_t* thread, ThreadBody body, void* argument);

/// std::thread rests on this. The original reads the new thread's handle from memory that the thread frees as it ends,
/// so a short one could not be joined.
extern "C" int __wrap___gthr_win32_create(__gthread_t* thread, ThreadBody body, void* argument) {
  auto* const start = new ThreadStart{body, argument};
  AcquireSRWLockExclusive(&making_thread);
  const int error = __real___gthr_win32_create(thread, start_once_made, start);
  ReleaseSRWLockExclusive(&making_thread);
  if (error != 0) delete start;
  return error;
}

/// std::call_once rests on this. After a call that has thrown, the original has every later caller wait for ever.
extern "C" int __wrap___gthr_win32_once(__gthread_once_t* once, void (*body)()) {
  constexpr long kFree = -1;
  const std::atomic_ref done(once->done);
  const std::atomic_ref state(once->started);
  while (done == 0) {
    if (state.exchange(0) != kFree) {
      SwitchToThread();
      continue;
    }
    try {
      body();
    } catch (...) {
      state = kFree;
      throw;
    }
    done = 1;
  }
  return 0;
}

/// directory_iterator rests on this. Given a path of more than 259 characters, the original lists some other folder.
extern "C" _WDIR* __wrap__wopendir(const wchar_t* path) {
  const std::wstring folder = refocal::platform::long_name(path);
  const DWORD attributes = GetFileAttributesW(folder.c_str());
  if (attributes == INVALID_FILE_ATTRIBUTES || (attributes & FILE_ATTRIBUTE_DIRECTORY) == 0) {
    errno = attributes == INVALID_FILE_ATTRIBUTES ? ENOENT : ENOTDIR;
    return nullptr;
  }
  const std::wstring pattern = folder + (folder.ends_with(L'\\') ? L"*" : L"\\*");
  const std::size_t pattern_bytes = (pattern.size() + 1) * sizeof(wchar_t);
  auto* const listing = static_cast<_WDIR*>(std::calloc(1, sizeof(_WDIR) + pattern_bytes));  // _wclosedir frees it.
  if (listing == nullptr) return nullptr;
  listing->dd_handle = -1;
  std::memcpy(reinterpret_cast<std::byte*>(listing) + offsetof(_WDIR, dd_name), pattern.c_str(), pattern_bytes);
  return listing;
}
