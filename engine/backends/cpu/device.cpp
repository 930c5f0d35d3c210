#include "engine/backends/cpu/device.hpp"

#include <cstring>

#include "engine/core/text.hpp"
#include "engine/platform/platform.hpp"

namespace refocal::cpu {

std::string Device::description() const { return counted(executor_.threads(), "thread"); }

Index Device::free_bytes() const { return platform::available_memory(); }

Buffer Device::allocate(Index bytes) { return platform::allocate_pages(bytes); }

void Device::copy_now(const void* from, void* to, Index bytes) { std::memcpy(to, from, bytes); }

std::unique_ptr<refocal::Stream> Device::make_stream() { return std::make_unique<Stream>(executor_, plans_); }

std::unique_ptr<refocal::Event> Device::make_event() { return std::make_unique<Event>(); }

}  // namespace refocal::cpu
