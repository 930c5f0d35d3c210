#pragma once

// librefocal keeps HDF5 out of its host's process, so it starts `refocal serve NAME...` for all that needs files. The
// names are arguments because they need not be UTF-8. Both sides then write messages. A message is a JSON object on one
// line, with a "type". If it has "bytes", a payload of that length follows the line.
//
// The first message of each side has "protocol" and "version", and the other side goes on only if both are its own.
// The command's is "hello". The library's is one of these requests:
//
//   Request   Names                   The command answers with
//   read      an address              "array", "files", "axes" and "unit", and then "data" for each "region" it is sent
//   write     a file                  "done", after the library has sent "array" and then "data" for each slab
//   pipeline  a result                "pipeline", whose payload is TOML
//   run       pipeline, input, output any number of "progress", and "report", whose payload is JSON
//
// The command may send a "warning" between any two messages, and an "error" in the place of any. Both have a "message",
// and a "place" if they concern a line of the pipeline. An error also has a "kind".

#include <span>

#include "runner/report.hpp"

namespace refocal::wire {

/// Raise it with each change to the messages.
inline constexpr int kProtocol = 1;

/// One end of the connection. Each function throws RunError if the other end has gone or breaks the protocol.
class Channel : public Interface {
 public:
  void send(const Json& message);
  void send(const char* type, std::span<const std::byte> payload);
  void send_text(const char* type, std::string_view payload);

  /// The next message, whose payload is still to be read.
  Json receive();
  /// The next message, which must have this type.
  virtual Json expect(std::string_view type);
  /// The payload of the next message, which must be a "data" of this length.
  void expect_data(std::span<std::byte> payload);
  std::string expect_text(std::string_view type);

 protected:
  static Json checked(Json message, std::string_view type);

 private:
  /// Both move all the bytes, or throw.
  virtual void read(std::span<std::byte> bytes) = 0;
  virtual void write(std::span<const std::byte> bytes) = 0;
};

/// A side's first message.
Json greeting(const char* type);
bool is_of_this_version(const Json& first_message);

Json array_message(const ArraySpec& spec, const ChunkLayout& layout = {});
ArraySpec spec_in(const Json& message);
ChunkLayout layout_in(const Json& message);

/// `cached_chunks` is for Source::cache_chunks.
Json region_message(const Region& region, std::optional<Index> cached_chunks);
/// Throws RunError unless the region lies inside an array of this shape.
Region region_in(const Json& message, const Shape& shape);

std::string axes_payload(const std::vector<Axis>& axes);
std::vector<Axis> axes_in(const std::string& payload);

/// Each name ends in a null character.
std::string files_payload(const std::vector<std::filesystem::path>& files);
std::vector<std::filesystem::path> files_in(const std::string& payload);

/// If the words begin with a line of the file `pipeline`, that becomes the message's place.
Json warning_message(const std::string& words, const std::string& pipeline = {});
Json error_message(const std::exception& error, const std::string& pipeline = {});
/// Throws an error of the message's kind, without its place.
[[noreturn]] void throw_error_in(const Json& message);

}  // namespace refocal::wire
