#include "io/trace_file.hpp"

#include "engine/core/clock.hpp"
#include "engine/core/text.hpp"
#include "io/output/extensions.hpp"

namespace refocal {
namespace {

constexpr std::string_view kTraceOpening = R"({"traceEvents": [)";

/// The viewer groups rows by their process.
enum TraceGroup : std::uint8_t { kStreams = 1, kHostThreads };

void refuse_what_is_no_trace(const std::filesystem::path& file) {
  std::string line(kTraceOpening.size(), ' ');
  std::ifstream(file).read(line.data(), std::ssize(line));
  if (line != kTraceOpening) throw InputError("it is not a trace");
}

std::string naming_event(const char* what, int group, Index row, const std::string& name) {
  return text(R"({{"ph": "M", "name": "{}_name", "pid": {}, "tid": {}, "args": {{"name": "{}"}}}})", what, group, row,
              name);
}

}  // namespace

TraceFile::TraceFile(const std::filesystem::path& path, const OutputRules& rules)
    : pending_(path, rules, refuse_what_is_no_trace), stream_(pending_.path()), origin_(now()) {
  check_extension(path, FileKind::json);
  stream_ << kTraceOpening << '\n'
          << join({naming_event("process", kStreams, 0, "Streams"), naming_event("process", kHostThreads, 0, "Host")},
                  ",\n");
}

void TraceFile::add(const Span& span) {
  constexpr Index kRowsAGroup = 100'000;
  const int group = span.thread >= 0 ? kHostThreads : kStreams;
  const Index number = span.thread >= 0 ? span.thread : span.stream;
  const Index row = group * kRowsAGroup + number;
  if (named_rows_.emplace(group, number).second)
    stream_ << ",\n"
            << naming_event("thread", group, row, text("{} {}", span.thread >= 0 ? "thread" : "stream", number));
  // Both ends are rounded alike, so that neighbours do not overlap.
  const auto microseconds = [&](double time) { return static_cast<Index>(1e6 * (time - origin_)); };
  stream_ << ",\n"
          << text(R"({{"ph": "X", "name": "{}", "pid": {}, "tid": {}, "ts": {}, "dur": {}, "args": {{"chunk": {}}}}})",
                  name_of(span.phase), group, row, microseconds(span.begin),
                  microseconds(span.end) - microseconds(span.begin), span.chunk);
}

void TraceFile::commit() {
  stream_ << "\n]}\n";
  stream_.close();
  if (!stream_) throw RunError("cannot write " + target().string());
  pending_.commit();
}

}  // namespace refocal
