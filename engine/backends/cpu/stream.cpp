#include "engine/backends/cpu/stream.hpp"

#include "engine/backends/cpu/fft.hpp"
#include "engine/core/clock.hpp"
#include "engine/platform/host_copy.hpp"

namespace refocal::cpu {

bool Event::reached() {
  const std::lock_guard lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  return reached_;
}

void Event::wait() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return reached_; });
  if (failure_) std::rethrow_exception(failure_);
}

double Event::seconds_since(const refocal::Event& earlier) const {
  return time_ - dynamic_cast<const Event&>(earlier).time_;
}

void Event::reset() {
  const std::lock_guard lock(mutex_);
  reached_ = false;
  failure_ = nullptr;
}

void Event::signal(std::exception_ptr failure) {
  const std::lock_guard lock(mutex_);
  reached_ = true;
  time_ = now();
  failure_ = std::move(failure);
  changed_.notify_all();
}

void Stream::post(Work work) {
  push([this, work = std::move(work)] {
    try {
      if (!failure_) work(executor_);
    } catch (...) {
      failure_ = std::current_exception();
    }
  });
}

void Stream::copy(const Runs& runs, const std::byte* from, std::byte* to) {
  post([=](Executor& executor) { host_copy(runs, from, to, executor); });
}

void Stream::transform(const FftLayout& layout, const std::byte* from, std::byte* to, std::span<std::byte> work) {
  post([=, fft = plans_.find(layout)](Executor& executor) { fft->run(layout, from, to, work, executor); });
}

void Stream::filter(const FftLayout& layout, const std::byte* from, const std::byte* gains, std::byte* to,
                    std::span<std::byte> work) {
  post([=, fft = plans_.find(layout)](Executor& executor) { fft->filter(layout, from, gains, to, work, executor); });
}

void Stream::record(refocal::Event& event) {
  auto& mark = dynamic_cast<Event&>(event);
  mark.reset();
  push([this, &mark] { mark.signal(failure_); });
}

void Stream::drain() noexcept {
  std::unique_lock lock(mutex_);
  idle_.wait(lock, [&] { return !running_; });
  failure_ = nullptr;
}

void Stream::push(std::function<void()> entry) {
  const std::lock_guard lock(mutex_);
  queue_.push_back(std::move(entry));
  if (!running_) executor_.submit([this] { run_queue(); });
  running_ = true;
}

void Stream::run_queue() {
  std::unique_lock lock(mutex_);
  while (!queue_.empty()) {
    const std::function<void()> entry = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    entry();
    lock.lock();
  }
  running_ = false;
  idle_.notify_all();
}

}  // namespace refocal::cpu
