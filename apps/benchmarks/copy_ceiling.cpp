#include "apps/benchmarks/copy_ceiling.hpp"

#include <cuda_runtime_api.h>

#include <atomic>
#include <future>
#include <utility>
#include <vector>

#include "engine/core/error.hpp"

namespace refocal::benchmark {
namespace {

/// One piece is on the bus while the thread copies the other.
constexpr int kPiecesAThread = 2;
constexpr Index kPinnedStreams = 4;

void check_runtime(cudaError_t status) {
  if (status != cudaSuccess) throw RunError(cudaGetErrorString(status));
}

Buffer allocate_on_gpu(Index bytes) {
  void* memory = nullptr;
  check_runtime(cudaMalloc(&memory, bytes));
  return {static_cast<std::byte*>(memory), bytes, cudaFree};
}

/// A stream, with its place on the GPU.
class RoundTrips {
 public:
  explicit RoundTrips(std::byte* device) : device_(device) {
    cudaStream_t stream = nullptr;
    check_runtime(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    stream_.reset(stream);
  }

  void start(const std::byte* from, std::byte* to, Index bytes) const {
    check_runtime(cudaMemcpyAsync(device_, from, bytes, cudaMemcpyHostToDevice, stream_.get()));
    check_runtime(cudaMemcpyAsync(to, device_, bytes, cudaMemcpyDeviceToHost, stream_.get()));
  }

  void wait() const { check_runtime(cudaStreamSynchronize(stream_.get())); }

 private:
  std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)> stream_{nullptr, cudaStreamDestroy};
  std::byte* device_;
};

class Lane {
 public:
  Lane(CopyCeiling::HostCopy copy, std::byte* pinned, std::byte* device)
      : copy_(copy), trips_(device), pinned_(pinned) {}

  void start(const std::byte* from, std::byte* to, Index bytes) {
    copy_(pinned_, from, bytes);
    trips_.start(pinned_, pinned_, bytes);
    target_ = to;
    bytes_ = bytes;
  }

  void finish() {
    trips_.wait();
    if (bytes_ > 0) copy_(target_, pinned_, std::exchange(bytes_, 0));
  }

 private:
  CopyCeiling::HostCopy copy_;
  RoundTrips trips_;
  std::byte* pinned_;
  std::byte* target_ = nullptr;
  Index bytes_ = 0;
};

}  // namespace

CopyCeiling::CopyCeiling(int threads, Index piece_bytes, HostCopy host_copy)
    : threads_(threads), piece_bytes_(piece_bytes), host_copy_(host_copy) {
  const Index bytes = Index{threads} * kPiecesAThread * piece_bytes;
  void* memory = nullptr;
  check_runtime(cudaMallocHost(&memory, bytes));
  pinned_ = {static_cast<std::byte*>(memory), bytes, cudaFreeHost};
  device_ = allocate_on_gpu(bytes);
}

void CopyCeiling::copy(const std::byte* from, std::byte* to, Index bytes) const {
  // Threads claim whole huge pages, since two that fault on one would both clear it.
  const Index claim = std::max(piece_bytes_, 2 * kMiB);
  std::atomic<Index> next = 0;
  const auto work = [&](Index thread) {
    std::vector<Lane> lanes;
    for (Index i = thread * kPiecesAThread; i < (thread + 1) * kPiecesAThread; ++i) {
      lanes.emplace_back(host_copy_, pinned_.data() + i * piece_bytes_, device_.data() + i * piece_bytes_);
    }
    Index turn = 0;
    for (Index first = 0; (first = next.fetch_add(claim)) < bytes;) {
      for (Index at = first; at < std::min(first + claim, bytes); at += piece_bytes_) {
        Lane& lane = lanes[turn++ % kPiecesAThread];
        lane.finish();
        lane.start(from + at, to + at, std::min(piece_bytes_, bytes - at));
      }
    }
    for (Lane& lane : lanes) lane.finish();
  };
  std::vector<std::future<void>> workers(threads_);
  for (int thread = 0; thread < threads_; ++thread) workers[thread] = std::async(std::launch::async, work, thread);
  for (auto& worker : workers) worker.get();
}

PinnedCeiling::PinnedCeiling(Index piece_bytes)
    : piece_bytes_(piece_bytes), device_(allocate_on_gpu(kPinnedStreams * piece_bytes)) {}

void PinnedCeiling::copy(const std::byte* from, std::byte* to, Index bytes) const {
  std::vector<RoundTrips> streams;
  for (Index i = 0; i < kPinnedStreams; ++i) streams.emplace_back(device_.data() + i * piece_bytes_);
  for (Index at = 0; at < bytes; at += piece_bytes_)
    streams[at / piece_bytes_ % kPinnedStreams].start(from + at, to + at, std::min(piece_bytes_, bytes - at));
  for (const RoundTrips& stream : streams) stream.wait();
}

}  // namespace refocal::benchmark
