#include "io/formats/npy/npz.hpp"

#include <minizip/unzip.h>

#include <algorithm>
#include <map>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "io/formats/npy/npy.hpp"
#include "io/sources/dense.hpp"
#include "io/sources/inflated.hpp"

namespace refocal {
namespace {

constexpr std::string_view kNpyEnding = ".npy";

struct ZipMember {
  std::string name;
  /// Where its stored bytes start in the file.
  Index offset = 0;
  unz_file_info64 facts{};
};

void require_archive(int status) {
  if (status != UNZ_OK) throw InputError("it is a ZIP archive that is truncated or damaged");
}

std::vector<ZipMember> find_npy_members(const std::filesystem::path& path) {
  const std::unique_ptr<void, int (*)(unzFile)> archive(unzOpen64(path.string().c_str()), unzClose);
  unz_global_info64 all{};
  require_archive(unzGetGlobalInfo64(archive.get(), &all));
  std::vector<ZipMember> members;
  std::map<std::string, std::size_t> places;
  std::string name(UINT16_MAX, '\0');
  for (ZPOS64_T entry = 0; entry < all.number_entry; ++entry) {
    require_archive(entry == 0 ? unzGoToFirstFile(archive.get()) : unzGoToNextFile(archive.get()));
    ZipMember member;
    require_archive(
        unzGetCurrentFileInfo64(archive.get(), &member.facts, name.data(), name.size(), nullptr, 0, nullptr, 0));
    member.name = '/' + name.substr(0, member.facts.size_filename);
    if (!member.name.ends_with(kNpyEnding)) continue;
    member.name.resize(member.name.size() - kNpyEnding.size());
    if ((member.facts.flag & 1U) != 0) throw InputError("it is encrypted");
    if (member.facts.compression_method != 0 && member.facts.compression_method != Z_DEFLATED)
      throw InputError("it is compressed otherwise than by deflate, which numpy.savez_compressed uses");
    require_archive(unzOpenCurrentFile2(archive.get(), nullptr, nullptr, 1));
    member.offset = static_cast<Index>(unzGetCurrentFileZStreamPos64(archive.get()));
    // As in NumPy, the last of one name counts.
    const auto [place, is_new] = places.try_emplace(member.name, members.size());
    if (is_new) members.emplace_back();
    members[place->second] = std::move(member);
  }
  if (members.empty()) throw InputError("it is a ZIP archive without .npy files; unpack it first");
  return members;
}

class NpzFile {
 public:
  explicit NpzFile(const std::filesystem::path& path)
      : file_(std::make_shared<const platform::File>(platform::File::to_read(path))) {
    try {
      members_ = find_npy_members(path);
    } catch (const InputError& error) {
      throw InputError(text("cannot read {}: {}", path.string(), error.what()));
    }
    for (const ZipMember& member : members_) catalogue_.push_back(inspect(member));
  }

  [[nodiscard]] const Catalogue& catalogue() const { return catalogue_; }

  [[nodiscard]] std::unique_ptr<Source> open(std::size_t number) const {
    const ZipMember& member = members_[number];
    const NpyHeader header = read_header(member);
    std::shared_ptr<const InflatedStream> stream;
    if (is_deflated(member)) stream = std::make_shared<const InflatedStream>(inflater_of(member));
    if (header.start + header.spec.bytes() > (stream ? stream->bytes() : stored_bytes(member)))
      throw InputError(text("it is truncated: it has too few bytes for {}", header.spec.describe()));
    return arrange_npy(header, [&](const ArraySpec& stored) {
      return stream && stored.elements() > 0
                 ? make_inflated_source(stored, stream, header.start, header.order)
                 : make_dense_source(stored, file_, member.offset + (stream ? 0 : header.start), header.order);
    });
  }

 private:
  static bool is_deflated(const ZipMember& member) { return member.facts.compression_method != 0; }
  static Index stored_bytes(const ZipMember& member) { return static_cast<Index>(member.facts.compressed_size); }

  [[nodiscard]] Inflater inflater_of(const ZipMember& member) const {
    return {file_, member.offset, stored_bytes(member), member.facts.crc};
  }

  [[nodiscard]] NpyHeader read_header(const ZipMember& member) const {
    if (member.offset < 0 || stored_bytes(member) < 0 || stored_bytes(member) > file_->size() - member.offset)
      throw InputError("it is truncated");
    if (!is_deflated(member)) {
      return read_npy_header(stored_bytes(member), [&](Index position, std::span<std::byte> into) {
        file_->read(member.offset + position, into.data(), std::ssize(into));
      });
    }
    Inflater inflater = inflater_of(member);
    return read_npy_header(static_cast<Index>(member.facts.uncompressed_size),
                           [&](Index position, std::span<std::byte> into) { inflater.read(position, into); });
  }

  [[nodiscard]] DatasetInfo inspect(const ZipMember& member) const try {
    const NpyHeader header = read_header(member);
    if (header.other.empty())
      return {.name = member.name, .spec = header.spec, .remark = is_deflated(member) ? "compressed" : "contiguous"};
    const Footprint footprint{.bytes = static_cast<double>(member.facts.uncompressed_size) -
                                       static_cast<double>(header.start)};
    return {.name = member.name,
            .remark = header.other,
            .unreadable = header.is_text ? std::nullopt : std::optional(footprint)};
  } catch (const InputError& error) {
    return {.name = member.name, .remark = text("cannot be read: {}", error.what()), .is_broken = true};
  }

  std::shared_ptr<const platform::File> file_;
  std::vector<ZipMember> members_;
  Catalogue catalogue_;
};

/// scipy.sparse.save_npz puts only the values that are not zero in "data".
bool is_sparse_archive(const Catalogue& all) {
  const auto has = [&](std::string_view name) { return std::ranges::count(all, name, &DatasetInfo::name) > 0; };
  return has("/data") && has("/format") && has("/shape") &&
         (has("/indptr") || has("/row") || has("/coords") || has("/offsets"));
}

}  // namespace

Catalogue list_npz(const std::filesystem::path& path) { return NpzFile(path).catalogue(); }

Input open_npz(const Address& address) {
  const NpzFile archive(address.file);
  const Catalogue& all = archive.catalogue();
  if (address.dataset.empty() && is_sparse_archive(all))
    throw InputError(text("cannot use {}: it holds a sparse matrix; save its toarray()", address.file.string()));
  const Address named{address.file, address.dataset.empty() ? obvious_dataset(address.file, all) : address.dataset};
  const auto found = std::ranges::find(all, named.dataset, &DatasetInfo::name);
  if (found == all.end() || !found->spec) refuse_dataset(named, all);
  try {
    return {archive.open(found - all.begin()), named};
  } catch (const InputError& error) {
    throw InputError(text("cannot use {}: {}", named.describe(), error.what()));
  }
}

}  // namespace refocal
