#include "runner/wire.hpp"

#include <cstdio>

#include "apps/refocal/commands.hpp"
#include "engine/platform/platform.hpp"
#include "engine/runtime/scan.hpp"
#include "io/formats/hdf5/output/result_file.hpp"

namespace refocal::app {
namespace {

void send(const void* data, std::size_t bytes) {
  if (std::fwrite(data, 1, bytes, stdout) != bytes || std::fflush(stdout) != 0)
    throw RunError("cannot write to standard output");
}

void receive(void* data, std::size_t bytes) {
  if (std::fread(data, 1, bytes, stdin) != bytes) throw RunError("standard input ends too early");
}

}  // namespace

void send_dataset(const std::string& address) {
  const Input input = TypedInput::parse(address).open();
  std::string names;
  for (const std::filesystem::path& file : input.files) names += absolute(file).string() + '\0';
  WireHeader header = WireHeader::of(input.source->spec());
  header.names_bytes = std::ssize(names);
  send(&header, sizeof header);
  send(names.data(), names.size());
  pour_out(*input.source, [](std::span<const std::byte> bytes) { send(bytes.data(), bytes.size()); });
}

void receive_dataset(const std::string& file) {
  platform::catch_interrupts();
  WireHeader header;
  receive(&header, sizeof header);
  hdf5::ResultFile result({file}, {header.spec()}, {.force = true});
  pour_in(result.sink(), [](std::span<std::byte> bytes) { receive(bytes.data(), bytes.size()); });
  result.commit();
}

}  // namespace refocal::app
