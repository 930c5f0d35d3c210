#pragma once

#include <hdf5.h>

#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "engine/core/array_spec.hpp"
#include "engine/core/error.hpp"

namespace refocal::hdf5 {

/// The format of results that this release writes, as in docs/contributing/file-layouts.md. Later ones are not opened.
inline constexpr int kResultFormat = 2;
inline constexpr const char* kFormatAttribute = "refocal_format";

/// A stream's result has these at its root. They are as in StreamState.
inline constexpr const char* kTakenAttribute = "refocal_frames_taken";
inline constexpr const char* kDroppedAttribute = "refocal_frames_dropped";
inline constexpr const char* kClosedAttribute = "refocal_closed";

/// Held round all use of HDF5, which need not be built thread-safe. It also stops HDF5 printing its errors.
[[nodiscard]] std::unique_lock<std::recursive_mutex> lock();

/// The innermost cause on HDF5's error stack.
std::string last_error();

/// Passes on a status, count or identifier. If it is negative, throws "cannot `action`: cause".
template <class Error = InputError, class Result>
Result check(Result result, const std::string& action) {
  if (result < 0) throw Error("cannot " + action + ": " + last_error());
  return result;
}

/// Owns an identifier of any kind.
class Handle {
 public:
  Handle() = default;
  /// Checks the identifier.
  Handle(hid_t id, const std::string& action) : id_(check(id, action)) {}
  Handle(Handle&& other) noexcept : id_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle();

  operator hid_t() const { return id_; }
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_ = H5I_INVALID_HID;
};

/// Opens a file to read it and keeps writers out of it, or throws an InputError that says why not. A writer that lets
/// others read (SWMR) may stay.
Handle open_file(const std::filesystem::path& path);

/// Whether such a writer or a stream has the object's file open, or died with it open. That of a followed file is
/// taken for granted, and does not count.
bool is_being_written(hid_t object);

enum class FileWriter : std::uint8_t { none, ordinary, swmr };

/// What kind of writer has marked the file as open. This takes no lock.
FileWriter writer_of(const std::filesystem::path& path);

/// The file that holds an object, which a link may have led to.
std::filesystem::path file_of(hid_t object);

Handle make_space(const Shape& shape);
Shape shape_of_space(hid_t space);

/// For HDF5's functions that fill a buffer with a name, and return its length.
template <class Get>
std::string read_name(const Get& get) {
  std::string name(check(get(nullptr, 0), "read a name"), '\0');
  check(get(name.data(), name.size() + 1), "read a name");
  return name;
}

}  // namespace refocal::hdf5
