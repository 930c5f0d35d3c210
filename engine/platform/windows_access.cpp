// Who may use a file.

#include <windows.h>
// This needs the first.
#include <sddl.h>

#include <vector>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/file.hpp"
#include "engine/platform/file_parts.hpp"
#include "engine/platform/paths.hpp"
#include "engine/platform/windows_api.hpp"

namespace refocal::platform {
namespace {

namespace fs = std::filesystem;

using Bytes = std::vector<std::byte>;

void require(BOOL success) {
  if (success == 0) throw RunError("cannot tell who this user is: " + last_error());
}

/// An identity of this process: TokenUser, or TokenOwner, which owns what it makes.
Bytes identity(TOKEN_INFORMATION_CLASS kind) {
  HANDLE opened = nullptr;
  require(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &opened));
  const Handle token = own(opened);
  Bytes answer(sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE);
  DWORD length = 0;
  require(GetTokenInformation(token.get(), kind, answer.data(), answer.size(), &length));
  // Both answers begin with a pointer to the identity.
  const PSID found = reinterpret_cast<const TOKEN_OWNER*>(answer.data())->Owner;
  Bytes copy(GetLengthSid(found));
  require(CopySid(copy.size(), copy.data(), found));
  return copy;
}

LocalMemory describe_owner_only() {
  wchar_t* user = nullptr;
  require(ConvertSidToStringSidW(identity(TokenUser).data(), &user));
  const LocalMemory user_owner(user, LocalFree);
  // Nothing is inherited. The user and the system have all rights, and hand them down.
  const std::wstring list = L"D:P(A;OICI;FA;;;" + std::wstring(user) + L")(A;OICI;FA;;;SY)";
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  require(ConvertStringSecurityDescriptorToSecurityDescriptorW(list.c_str(), SDDL_REVISION_1, &descriptor, nullptr));
  return {descriptor, LocalFree};
}

/// It is empty if there is no such file, or its file system has no access lists, as FAT has none.
Bytes security_of(const fs::path& path, SECURITY_INFORMATION part) {
  const std::wstring name = long_name(path);
  DWORD length = 0;
  GetFileSecurityW(name.c_str(), part, nullptr, 0, &length);
  Bytes descriptor(length);
  const bool has_it = length > 0 && GetFileSecurityW(name.c_str(), part, descriptor.data(), length, &length) != 0;
  return has_it ? descriptor : Bytes();
}

bool is_remote(const fs::path& path) {
  const fs::path root = root_of(real_path(path));
  return !root.has_root_name() || GetDriveTypeW(root.c_str()) == DRIVE_REMOTE;
}

/// Where this fails, the file keeps the list that it has.
void set_access_list(const fs::path& path, PSECURITY_DESCRIPTOR descriptor) {
  SetFileSecurityW(long_name(path).c_str(), DACL_SECURITY_INFORMATION, descriptor);
}

}  // namespace

SECURITY_ATTRIBUTES* owner_only() {
  static const LocalMemory descriptor = describe_owner_only();
  static SECURITY_ATTRIBUTES attributes{sizeof attributes, descriptor.get(), FALSE};
  return &attributes;
}

SECURITY_ATTRIBUTES* owner_only_at(const fs::path& path) { return is_remote(path) ? nullptr : owner_only(); }

fs::path create_private_folder(const fs::path& folder, const std::string& prefix) {
  for (;;) {
    fs::path path = folder / random_name(prefix);
    if (CreateDirectoryW(long_name(path).c_str(), owner_only_at(path)) != 0) return path;
    if (GetLastError() != ERROR_ALREADY_EXISTS) refuse_folder(folder);
  }
}

bool claim_private_folder(const fs::path& folder) {
  // What either call fails to make has no owner.
  CreateDirectoryW(long_name(folder.parent_path()).c_str(), owner_only_at(folder));
  CreateDirectoryW(long_name(folder).c_str(), owner_only_at(folder));
  Bytes descriptor = security_of(folder, OWNER_SECURITY_INFORMATION);
  PSID owner = nullptr;
  BOOL is_default = FALSE;
  if (descriptor.empty() || GetSecurityDescriptorOwner(descriptor.data(), &owner, &is_default) == 0) return false;
  std::error_code ignored;
  return owner != nullptr && is_directory(folder, ignored) &&
         (EqualSid(owner, identity(TokenUser).data()) != 0 || EqualSid(owner, identity(TokenOwner).data()) != 0);
}

void copy_access(const fs::path& model, const fs::path& path) {
  if (Bytes descriptor = security_of(model, DACL_SECURITY_INFORMATION); !descriptor.empty())
    set_access_list(path, descriptor.data());
}

// Someone has chosen who may use a file that does not inherit from its folder. Samba says that of every file.
bool is_private(const fs::path& path) {
  if (is_remote(path)) return false;
  Bytes descriptor = security_of(path, DACL_SECURITY_INFORMATION);
  SECURITY_DESCRIPTOR_CONTROL control = 0;
  DWORD revision = 0;
  return !descriptor.empty() && GetSecurityDescriptorControl(descriptor.data(), &control, &revision) != 0 &&
         (control & SE_DACL_PROTECTED) != 0;
}

void make_private(const fs::path& path) {
  if (!is_remote(path)) set_access_list(path, owner_only()->lpSecurityDescriptor);
}

}  // namespace refocal::platform
