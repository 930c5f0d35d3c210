#include "io/formats/wav/wav.hpp"

#include <sndfile.h>

#include <algorithm>
#include <array>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "io/sources/storage_chunks.hpp"

namespace refocal {
namespace {

using SoundFile = std::unique_ptr<SNDFILE, int (*)(SNDFILE*)>;

Scalar scalar_of_sound(const SF_INFO& info) {
  switch (info.format & SF_FORMAT_SUBMASK) {
    case SF_FORMAT_PCM_U8: return Scalar::uint8;
    case SF_FORMAT_PCM_24:
    case SF_FORMAT_PCM_32: return Scalar::int32;
    case SF_FORMAT_FLOAT: return Scalar::float32;
    case SF_FORMAT_DOUBLE: return Scalar::float64;
    default: return Scalar::int16;
  }
}

SoundFile open_sound(const std::filesystem::path& path, SF_INFO& info) {
  // libsndfile keeps the cause of a failure to open in a global.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  SoundFile file(sf_open(path.string().c_str(), SFM_READ, &info), sf_close);
  if (!file) throw InputError(text("libsndfile says: {}", sf_strerror(nullptr)));
  return file;
}

/// libsndfile reads what a truncated file has, and tells of that only in its log: "data : 800 (should be 300)".
void require_whole_sound(SNDFILE* file) {
  // Programs that write to a pipe cannot know the length, and put one of these.
  constexpr std::array<Index, 4> kUnknownLengths{0xFFFFFFFF, 0x80000000, 0x7FFFFFFF, 0x7FFFF000};
  constexpr std::string_view kLead = "data : ";
  std::string log(16 * kKiB, '\0');
  sf_command(file, SFC_GET_LOG_INFO, log.data(), static_cast<int>(log.size()));
  for (const std::string_view line : split(log.c_str(), '\n')) {
    const std::size_t end = line.find(" (should be ");
    if (!line.starts_with(kLead) || end == std::string_view::npos) continue;
    const Index stated = parse_integer(line.substr(kLead.size(), end - kLead.size())).value_or(0);
    if (std::ranges::count(kUnknownLengths, stated) == 0)
      throw InputError(text("it is truncated: it has fewer than the {} bytes of samples that it states", stated));
  }
}

class WavSource final : public ChunkedSource {
 public:
  WavSource(const ArraySpec& spec, SoundFile file, std::filesystem::path path)
      : ChunkedSource(spec, {spec.shape[0], std::clamp<Index>(spec.shape[1], 1, kMiB / spec.shape[0])}),
        file_(std::move(file)),
        path_(std::move(path)) {}

 private:
  void decode(const Block& storage_chunk) override {
    switch (spec().dtype.scalar) {
      case Scalar::uint8: return separate<std::uint8_t>(storage_chunk, read_bytes);
      case Scalar::int32: return separate<std::int32_t>(storage_chunk, sf_readf_int);
      case Scalar::float32: return separate<float>(storage_chunk, sf_readf_float);
      case Scalar::float64: return separate<double>(storage_chunk, sf_readf_double);
      default: return separate<std::int16_t>(storage_chunk, sf_readf_short);
    }
  }

  static sf_count_t read_bytes(SNDFILE* file, std::uint8_t* into, sf_count_t frames) {
    SF_INFO info{};
    sf_command(file, SFC_GET_CURRENT_SF_INFO, &info, sizeof info);
    return sf_read_raw(file, into, frames * info.channels) / info.channels;
  }

  /// The file has all channels of one instant together.
  template <class T>
  void separate(const Block& storage_chunk, sf_count_t (*read_frames)(SNDFILE*, T*, sf_count_t)) {
    const Index channels = spec().shape[0];
    const Interval span = intersect(storage_chunk.region, whole(spec().shape)).back();
    std::vector<T> stored(span.size * channels);
    {
      const std::lock_guard lock(file_mutex_);
      if (sf_seek(file_.get(), span.begin, SEEK_SET) < 0 ||
          read_frames(file_.get(), stored.data(), span.size) != span.size)
        throw RunError(text("cannot read {}: it ends before sample {}", path_.string(), span.end()));
    }
    for (Index channel = 0; channel < channels; ++channel) {
      T* const line = storage_chunk.as<T>() + channel * storage_chunk.region.back().size;
      for (Index instant = 0; instant < span.size; ++instant) line[instant] = stored[instant * channels + channel];
    }
  }

  std::mutex file_mutex_;
  SoundFile file_;
  std::filesystem::path path_;
};

}  // namespace

bool is_wav_header(std::string_view head) {
  return (head.starts_with("RIFF") || head.starts_with("RIFX") || head.starts_with("RF64")) && head.size() >= 12 &&
         head.substr(8, 4) == "WAVE";
}

std::unique_ptr<Source> open_wav(const std::filesystem::path& path, std::vector<Axis>& axes) {
  constexpr Index kMaxTimedSamples = Index{1} << 24;
  SF_INFO info{};
  SoundFile file = open_sound(path, info);
  require_whole_sound(file.get());
  if (info.seekable == 0) throw InputError("its codec can only be read from the start; save it as PCM");
  axes.resize(2);
  if (info.frames > 0 && info.frames <= kMaxTimedSamples) {
    axes[1] = {"time", "s", std::vector<double>(info.frames)};
    for (Index instant = 0; instant < info.frames; ++instant)
      axes[1].coordinates[instant] = static_cast<double>(instant) / info.samplerate;
  }
  return std::make_unique<WavSource>(ArraySpec{{info.channels, info.frames}, {scalar_of_sound(info)}}, std::move(file),
                                     path);
}

}  // namespace refocal
