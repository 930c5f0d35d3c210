#include "io/formats/wav/wav.hpp"

#include <sndfile.h>

#include <algorithm>
#include <array>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "io/sources/dense.hpp"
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

/// Where the samples start, and how many bytes the file says that they take.
std::optional<Interval> find_stated_samples(const platform::File& file) {
  constexpr Index kHeaderBytes = 8;
  const auto name_at = [&](Index at) {
    std::string name(4, ' ');
    file.read(at, reinterpret_cast<std::byte*>(name.data()), std::ssize(name));
    return name;
  };
  const std::endian order = name_at(0) == "RIFX" ? std::endian::big : std::endian::little;
  const auto number_at = [&](Index at) {
    std::uint32_t number = 0;
    file.read(at, reinterpret_cast<std::byte*>(&number), sizeof number);
    to_native(order, Scalar::uint32, reinterpret_cast<std::byte*>(&number), sizeof number);
    return Index{number};
  };
  const Index size = file.size();
  // RF64 has the length in a chunk of its own, with 64 bits.
  std::optional<Index> long_length;
  for (Index at = 12; at + kHeaderBytes <= size; at += kHeaderBytes + round_up(number_at(at + 4), 2)) {
    const std::string name = name_at(at);
    if (name == "ds64" && at + 24 <= size)
      long_length = number_at(at + 16) + number_at(at + 20) % (2 * kGiB) * 4 * kGiB;
    if (name == "data") return Interval{at + kHeaderBytes, long_length.value_or(number_at(at + 4))};
  }
  return std::nullopt;
}

/// libsndfile gives no error if a file has fewer samples than it states, or states none of those that it has.
void require_whole_sound(const platform::File& file, const SF_INFO& info) {
  // Programs that write to a pipe cannot know the length, and put one of these.
  constexpr std::array<Index, 4> kUnknownLengths{0xFFFFFFFF, 0x80000000, 0x7FFFFFFF, 0x7FFFF000};
  const std::optional<Interval> stated = find_stated_samples(file);
  if (!stated) return;
  const Index held = file.size() - stated->begin;
  if (stated->size > held && std::ranges::count(kUnknownLengths, stated->size) == 0)
    throw InputError(text("it is truncated: it has {} of the {} bytes of samples that it states", held, stated->size));
  if (info.frames == 0 && held > 0) {
    throw InputError(text(
        "it states no samples, as when a recording breaks off; --raw with --offset {} reads the {} bytes that follow",
        stated->begin, held));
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
  require_whole_sound(platform::File::to_read(path), info);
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
