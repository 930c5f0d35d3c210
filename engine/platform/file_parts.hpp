#pragma once

// What file.cpp and each system's own files ask of each other.

#include "engine/platform/file.hpp"

namespace refocal::platform {

inline constexpr int kLockAttempts = 100;

enum class Use : std::uint8_t { read, write };

/// It is empty if that fails, and last_error says why.
Handle open_existing(const std::filesystem::path& path, Use use);

std::string random_name(const std::string& prefix);

/// Throws InputError, with the system's last error.
[[noreturn]] void refuse_folder(const std::filesystem::path& folder);

}  // namespace refocal::platform
