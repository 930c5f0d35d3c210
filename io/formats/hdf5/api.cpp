#include "io/formats/hdf5/api.hpp"

#include <array>
#include <cstdlib>
#include <thread>

#include "engine/core/clock.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/file.hpp"
#include "engine/platform/names.hpp"
#include "engine/platform/platform.hpp"
#include "io/formats/hdf5/attributes.hpp"
#include "io/formats/hdf5/filters.hpp"
#include "io/formats/hdf5/following.hpp"
#include "io/formats/hdf5/other_files.hpp"

namespace refocal::hdf5 {
namespace {

/// HDF5 fails on most file systems that have no locks, so we lock files in its place. Only this variable also reaches
/// the files that it opens by itself, behind links and virtual datasets. Returns false if the user wants no locks.
bool take_over_file_locks() {
  constexpr const char* kVariable = "HDF5_USE_FILE_LOCKING";
  static const bool is_wanted = [] {
    const char* const set = std::getenv(kVariable);
    const std::string choice = set == nullptr ? "" : set;
    platform::set_variable(kVariable, "FALSE");
    return choice != "FALSE" && choice != "0";
  }();
  return is_wanted;
}

int descriptor_of(hid_t file, const std::string& action) {
  void* descriptor = nullptr;
  check(H5Fget_vfd_handle(file, H5P_DEFAULT, &descriptor), action);
  return *static_cast<int*>(descriptor);
}

void lock_for_reading(hid_t file, const std::string& action) {
  if (!take_over_file_locks()) return;
  if (!platform::try_lock_for_reading(descriptor_of(file, action)))
    throw InputError(text("cannot {}: another program has locked it to write it", action));
}

hid_t open_in_mode(const std::filesystem::path& path, hid_t access, bool is_swmr) {
  return H5Fopen(path.string().c_str(), H5F_ACC_RDONLY | (is_swmr ? H5F_ACC_SWMR_READ : 0U), access);
}

/// All handles of a file must have one mode, and its writer may have come or gone since we first opened it.
hid_t open_in_any_mode(const std::filesystem::path& path, hid_t access, bool is_swmr) {
  const hid_t opened = open_in_mode(path, access, is_swmr);
  return opened < 0 && last_error().starts_with("SWMR read access flag") ? open_in_mode(path, access, !is_swmr)
                                                                         : opened;
}

constexpr const char* kOpenForWriting = "file is already open for write";

/// Whether a file that has just failed to open may only have met its writer. One that opens it for each frame soon lets
/// go, and one that flushes can do so after HDF5 has measured the file and before it reads the stated size.
bool may_open_soon() {
  const std::string cause = last_error();
  return cause.starts_with(kOpenForWriting) || cause.starts_with("truncated file");
}

}  // namespace

std::unique_lock<std::recursive_mutex> lock() {
  static std::recursive_mutex mutex;
  std::unique_lock held(mutex);
  take_over_file_locks();  // Before HDF5 starts.
  // HDF5's clean-up at exit crashes on a file that it has failed to close, as on a full disk.
  static const herr_t declined = H5dont_atexit();
  REFOCAL_CHECK(declined >= 0 && H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr) >= 0);
  static std::once_flag registered;
  std::call_once(registered, [] {
    register_filters();
    take_over_external_links();
  });
  return held;
}

std::string last_error() {
  std::string cause = "HDF5 gives no reason";
  const H5E_walk2_t keep_first = [](unsigned depth, const H5E_error2_t* error, void* kept) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(kept) = error->desc;
    return 0;
  };
  REFOCAL_CHECK(H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &cause) >= 0);
  if (cause == "bad version number for datatype message") {
    return "its type needs a newer HDF5, as the native complex numbers of HDF5 2 do; store them as a compound {r, i}";
  }
  // A failed system call comes with a dump of its arguments, in which only this matters.
  constexpr std::string_view kLead = "error message = '";
  const std::size_t lead = cause.find(kLead);
  if (lead == std::string::npos) return cause;
  const std::size_t first = lead + kLead.size();
  return text("{} ({})", cause.substr(0, cause.find_first_of(",:")),
              cause.substr(first, cause.find('\'', first) - first));
}

Handle::~Handle() {
  if (id_ < 0) return;
  const auto held = lock();
  H5Idec_ref(id_);  // A file that was written is closed by its writer, which can report a failure.
}

// HDF5 has no call for this. Opening any file as if it had a SWMR writer would hide that it is truncated.
FileWriter writer_of(const std::filesystem::path& path) {
  constexpr std::string_view kSignature = "\x89HDF\r\n\x1a\n";
  constexpr char kFirstVersionWithSwmr = 3;
  constexpr Index kSmallestUserBlock = 512;
  constexpr unsigned kWriter = 1;
  constexpr unsigned kSwmrWriter = 4;
  const auto file = platform::File::to_read(path);
  std::array<char, 21> start{};
  for (Index at = 0; at + std::ssize(start) <= file.size(); at = std::max(2 * at, kSmallestUserBlock)) {
    file.read(at, reinterpret_cast<std::byte*>(start.data()), std::ssize(start));
    if (!std::string_view(start.data(), start.size()).starts_with(kSignature)) continue;
    // The superblock's version follows the signature, and says where the flags are.
    const char version = start[kSignature.size()];
    const auto flags = static_cast<unsigned char>(start[version < 2 ? 20 : 11]);
    if (version >= kFirstVersionWithSwmr && (flags & kSwmrWriter) != 0) return FileWriter::swmr;
    return (flags & kWriter) != 0 ? FileWriter::ordinary : FileWriter::none;
  }
  return FileWriter::none;
}

Handle open_file(const std::filesystem::path& path) {
  const std::string action = "read " + path.string();
  const bool is_followed = Following::covers(path);
  const bool is_swmr = writer_of(path) == FileWriter::swmr || is_followed;  // Its refusals are clearer than HDF5's.
  const Handle access(H5Pcreate(H5P_FILE_ACCESS), action);
  check(H5Pset_fapl_sec2(access), action);  // Its handle is a descriptor, which we can lock.
  // Beside a writer HDF5 reads again what fails its checksum, and doubles its wait each time. These take half a second.
  constexpr unsigned kReadAttempts = 29;
  check(H5Pset_metadata_read_attempts(access, kReadAttempts), action);
  hid_t opened = open_in_any_mode(path, access, is_swmr);
  constexpr double kPatience = 0.5;
  for (const double start = now(); opened < 0 && is_followed && may_open_soon() && now() - start < kPatience;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    opened = open_in_any_mode(path, access, is_swmr);
  }
  if (opened < 0 && last_error().starts_with(kOpenForWriting)) {
    throw InputError(
        text("cannot {}: a writer without SWMR has it open, or died; if it died, h5clear -s may mend it", action));
  }
  if (opened < 0 && last_error() == "file signature not found")
    throw InputError(text("cannot {}: it is not an HDF5 file", action));
  Handle file(opened, action);
  if (platform::is_mistaken_for(descriptor_of(file, action), path))
    throw InputError(
        text("cannot {}: HDF5 cannot tell the files of that drive apart; copy them to a local disk", action));
  if (!is_swmr && read_number(file, kClosedAttribute) == 0) {
    // A stream may add chunks beyond the size that the file stated just now, and only this mode reads those.
    file = {};
    file = {open_in_any_mode(path, access, true), action};
  }
  if (!is_followed) lock_for_reading(file, action);
  if (const double format = read_number(file, kFormatAttribute).value_or(0); format > kResultFormat) {
    throw InputError(text("cannot {}: a later release of Refocal wrote it, in format {}, and this one reads up to {}",
                          action, format, kResultFormat));
  }
  return file;
}

bool is_being_written(hid_t object) {
  unsigned intent = 0;
  check(H5Fget_intent(Handle(H5Iget_file_id(object), "find a file"), &intent), "find a file");
  return (intent & H5F_ACC_SWMR_READ) != 0 && !Following::covers(file_of(object));
}

std::filesystem::path file_of(hid_t object) {
  return read_name([&](char* name, std::size_t size) { return H5Fget_name(object, name, size); });
}

Handle make_space(const Shape& shape) {
  const std::vector<hsize_t> extents(shape.begin(), shape.end());
  return {H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr),
          text("describe an array of {}", format_shape(shape))};
}

Shape shape_of_space(hid_t space) {
  if (check(H5Sget_simple_extent_type(space), "read a shape") == H5S_NULL) return {0};
  std::vector<hsize_t> extents(check(H5Sget_simple_extent_ndims(space), "read a shape"));
  check(H5Sget_simple_extent_dims(space, extents.data(), nullptr), "read a shape");
  return {extents.begin(), extents.end()};
}

}  // namespace refocal::hdf5
