#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>

#include "engine/backends/device.hpp"
#include "engine/core/executor.hpp"

namespace refocal::cpu {

class FftPlans;

class Event final : public refocal::Event {
 public:
  [[nodiscard]] bool reached() override;
  void wait() override;
  [[nodiscard]] double seconds_since(const refocal::Event& earlier) const override;

  void reset();
  void signal(std::exception_ptr failure);

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  bool reached_ = true;
  double time_ = 0;
  std::exception_ptr failure_;
};

/// Runs its work in order on the executor. After a failure it skips all but its events, which report it.
class Stream : public refocal::Stream {
 public:
  using Work = std::function<void(Executor&)>;

  Stream(Executor& executor, FftPlans& plans) : executor_(executor), plans_(plans) {}
  ~Stream() override { Stream::drain(); }

  /// Enqueues work, as a kernel launch does on a GPU.
  virtual void post(Work work);

  /// Enqueues Fft::filter.
  void filter(const FftLayout& layout, const std::byte* from, const std::byte* gains, std::byte* to,
              std::span<std::byte> work);

  [[nodiscard]] Backend backend() const override { return Backend::cpu; }
  void copy(const Runs& runs, const std::byte* from, std::byte* to) override;
  void transform(const FftLayout& layout, const std::byte* from, std::byte* to, std::span<std::byte> work) override;
  void record(refocal::Event& event) override;
  void drain() noexcept override;

 private:
  void push(std::function<void()> entry);
  void run_queue();

  Executor& executor_;
  FftPlans& plans_;
  std::mutex mutex_;
  std::condition_variable idle_;
  std::deque<std::function<void()>> queue_;
  bool running_ = false;
  std::exception_ptr failure_;
};

}  // namespace refocal::cpu
