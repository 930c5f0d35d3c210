#include "apps/refocal/mpi.hpp"

#include <mpi.h>

#include <algorithm>
#include <thread>

#include "engine/core/clock.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/core_share.hpp"
#include "engine/platform/platform.hpp"

namespace refocal::app {
namespace {

constexpr int kAlarmTag = 1;

/// Looks on the system's path, and then where the library was at build time.
platform::Library load_mpi() {
  constexpr const char* kFile = "libmpi.so.40";  // Open MPI 3 to 5 have this version.
  const std::filesystem::path as_built = std::filesystem::path(REFOCAL_MPI_LIBRARY_FOLDER) / kFile;
  try {
    return platform::Library(kFile);
  } catch (const RunError& error) {
    if (std::filesystem::exists(as_built)) return platform::Library(as_built);
    throw RunError(text("cannot load {}; put its folder on LD_LIBRARY_PATH ({})", kFile, error.what()));
  }
}

struct Mpi {
  platform::Library library = load_mpi();
  REFOCAL_LOAD(MPI_Allgather);
  REFOCAL_LOAD(MPI_Bcast);
  REFOCAL_LOAD(MPI_Comm_free);
  REFOCAL_LOAD(MPI_Comm_rank);
  REFOCAL_LOAD(MPI_Comm_size);
  REFOCAL_LOAD(MPI_Comm_split_type);
  REFOCAL_LOAD(MPI_Finalize);
  REFOCAL_LOAD(MPI_Iallgather);
  REFOCAL_LOAD(MPI_Init_thread);
  REFOCAL_LOAD(MPI_Iprobe);
  REFOCAL_LOAD(MPI_Isend);
  REFOCAL_LOAD(MPI_Recv);
  REFOCAL_LOAD(MPI_Test);
  // What MPI_COMM_WORLD, MPI_BYTE and MPI_INFO_NULL stand for.
  MPI_Comm world = library.function<ompi_communicator_t>("ompi_mpi_comm_world");
  MPI_Datatype byte = library.function<ompi_datatype_t>("ompi_mpi_byte");
  MPI_Info no_info = library.function<ompi_info_t>("ompi_mpi_info_null");
};

void check_mpi(int status, const char* call) {
  if (status != MPI_SUCCESS) throw RunError(text("{} failed with status {}", call, status));
}

#define REFOCAL_MPI(function, ...) check_mpi(mpi_.function(__VA_ARGS__), #function)

/// If ranks fail in different ways, the later kind is reported.
enum class Fault : std::uint8_t { none, interrupt, run, input, compiler };

struct Failure {
  Fault fault = Fault::none;
  std::string message;
};

/// Unwinds a rank's work, after another has failed.
struct Halted : std::exception {};

Failure attempt(const std::function<void()>& work) try {
  work();
  return {};
} catch (const Halted&) {
  return {};
} catch (const CompilerError& error) {
  return {Fault::compiler, error.what()};
} catch (const InputError& error) {
  return {Fault::input, error.what()};
} catch (const Interrupted& error) {
  return {Fault::interrupt, error.what()};
} catch (const std::bad_alloc&) {
  return {Fault::run, "out of host memory"};
} catch (const std::exception& error) {
  return {Fault::run, error.what()};
}

[[noreturn]] void throw_failure(const Failure& failure) {
  if (failure.fault == Fault::compiler) throw CompilerError(failure.message);
  if (failure.fault == Fault::input) throw InputError(failure.message);
  if (failure.fault == Fault::interrupt) throw Interrupted(failure.message);
  throw RunError(failure.message);
}

/// Every meeting is the same exchange, so a rank that fails simply goes to the next, and says so there. It first sends
/// the others an alarm, which calls them away from their chunks.
class Ranks final : public Communicator {
 public:
  explicit Ranks(const Share& local_rank) : local_rank_(local_rank) {
    int provided = 0;
    int number = 0;
    int count = 0;
    REFOCAL_MPI(MPI_Init_thread, nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    REFOCAL_MPI(MPI_Comm_rank, mpi_.world, &number);
    REFOCAL_MPI(MPI_Comm_size, mpi_.world, &count);
    rank_ = {number, count};
    cores_ = divide_cores();
  }

  ~Ranks() override { mpi_.MPI_Finalize(); }

  [[nodiscard]] Share rank() const override { return rank_; }
  [[nodiscard]] Share local_rank() const override { return local_rank_; }
  [[nodiscard]] std::optional<Index> cores() const override { return cores_; }

  void together(const std::function<void()>& work) override {
    const Failure own = attempt(work);
    std::vector<MPI_Request> alarms;
    // Unless the work has ended at a meeting where another told of its failure.
    if (!has_failed()) {
      for (int other = 0; other < rank_.count && own.fault != Fault::none; ++other)
        REFOCAL_MPI(MPI_Isend, nullptr, 0, mpi_.byte, other, kAlarmTag, mpi_.world, &alarms.emplace_back());
      exchange({own.fault, std::ssize(own.message)});
    }
    if (!has_failed()) return;
    for (int other = 0; other < rank_.count; ++other) {
      if (words_[other].fault != Fault::none)
        REFOCAL_MPI(MPI_Recv, nullptr, 0, mpi_.byte, other, kAlarmTag, mpi_.world, MPI_STATUS_IGNORE);
    }
    for (MPI_Request& alarm : alarms) await(alarm);
    throw_failure(agree_on_failure(own.message));
  }

  Shape gather(Index value) override {
    exchange({.value = value});
    if (has_failed()) throw Halted();
    Shape values;
    for (const Word& word : words_) values.push_back(word.value);
    return values;
  }

  void poll() override {
    constexpr double kSecondsApart = 0.01;
    if (now() < polled_ + kSecondsApart) return;
    polled_ = now();
    int is_alarmed = 0;
    REFOCAL_MPI(MPI_Iprobe, MPI_ANY_SOURCE, kAlarmTag, mpi_.world, &is_alarmed, MPI_STATUS_IGNORE);
    if (is_alarmed != 0) throw Halted();
  }

 private:
  /// What a rank says at a meeting. After a fault, the value is the length of its message.
  struct Word {
    Fault fault = Fault::none;
    Index value = 0;
  };

  /// mpirun may have given each rank cores of its own, a socket to share, or all that it has itself.
  [[nodiscard]] Index divide_cores() const {
    MPI_Comm machine{};
    int neighbours = 0;
    REFOCAL_MPI(MPI_Comm_split_type, mpi_.world, MPI_COMM_TYPE_SHARED, 0, mpi_.no_info, &machine);
    REFOCAL_MPI(MPI_Comm_size, machine, &neighbours);
    const platform::CoreSet own = platform::affinity_mask();
    std::vector<platform::CoreSet> all(neighbours);
    REFOCAL_MPI(MPI_Allgather, &own, sizeof own, mpi_.byte, all.data(), sizeof own, mpi_.byte, machine);
    REFOCAL_MPI(MPI_Comm_free, &machine);
    return share_of_cores(own, all);
  }

  void exchange(const Word& own) {
    words_.resize(rank_.count);
    MPI_Request request{};
    REFOCAL_MPI(MPI_Iallgather, &own, sizeof own, mpi_.byte, words_.data(), sizeof own, mpi_.byte, mpi_.world,
                &request);
    await(request);
  }

  /// MPI_Wait would spin, on a core that another rank's threads can use.
  void await(MPI_Request& request) const {
    for (int is_done = 0;; std::this_thread::sleep_for(std::chrono::microseconds(200))) {
      REFOCAL_MPI(MPI_Test, &request, &is_done, MPI_STATUS_IGNORE);
      if (is_done != 0) return;
    }
  }

  [[nodiscard]] Index sound_ranks() const { return std::ranges::count(words_, Fault::none, &Word::fault); }
  [[nodiscard]] bool has_failed() const { return sound_ranks() < std::ssize(words_); }

  Failure agree_on_failure(std::string message) {
    const auto worst = std::ranges::max_element(words_, {}, &Word::fault);
    const auto teller = static_cast<int>(worst - words_.begin());
    message.resize(worst->value);
    REFOCAL_MPI(MPI_Bcast, message.data(), static_cast<int>(message.size()), mpi_.byte, teller, mpi_.world);
    const Failure failure{worst->fault, sound_ranks() == 0 ? message : text("rank {}: {}", teller, message)};
    words_.clear();
    return failure;
  }

  Mpi mpi_;
  Share local_rank_;
  Share rank_;
  Index cores_ = 1;
  /// Of the last meeting.
  std::vector<Word> words_;
  double polled_ = 0;
};

}  // namespace

std::unique_ptr<Communicator> join_ranks(const Share& local_rank) try {
  return std::make_unique<Ranks>(local_rank);
} catch (const RunError& error) {
  throw InputError(text("cannot use Open MPI: {}", error.what()));
}

}  // namespace refocal::app
