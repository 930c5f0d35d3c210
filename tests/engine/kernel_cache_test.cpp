#include "engine/backends/cuda/kernel_cache.hpp"

#include <gtest/gtest.h>

#include "tests/support/system.hpp"
#include "tests/support/temporary_folder.hpp"

namespace refocal::test {
namespace {

namespace fs = std::filesystem;
using cuda::KernelCache;

const std::string kCode("machine\0code", 12);

TEST(KernelCaches, GiveALaterProcessWhatWasStoredUnderTheSameKey) {
  const TemporaryFolder home;
  KernelCache(home / "cache/refocal").store("source", kCode);
  EXPECT_EQ(KernelCache(home / "cache/refocal").find("source"), kCode);
  EXPECT_EQ(KernelCache(home / "cache/refocal").find("another"), std::nullopt);
  if (kOnWindows) return;  // It has access lists in the place of modes.
  EXPECT_EQ(fs::status(home / "cache/refocal").permissions(), fs::perms::owner_all);
}

TEST(KernelCaches, IgnoreAndReplaceADamagedEntryOrThatOfAnotherKey) {
  const TemporaryFolder folder;
  const KernelCache cache(folder.path());
  cache.store("first", kCode);
  const std::string name = *folder.names().begin();
  const std::string sound = folder.read(name);
  std::string of_another_key = sound;
  of_another_key.replace(sound.find("first"), 5, "other");
  for (const std::string& entry : {std::string(), sound.substr(0, sound.size() - 1), sound + "!", of_another_key}) {
    folder.write(name, entry);
    EXPECT_EQ(cache.find("first"), std::nullopt);
    cache.store("first", kCode);
    EXPECT_EQ(cache.find("first"), kCode);
  }
}

TEST(KernelCaches, DoWithoutAFolderThatOthersMayWriteToOrThatCannotBeMade) {
  if (kOnWindows) GTEST_SKIP() << "Windows has no modes";
  const TemporaryFolder folder;
  KernelCache(folder.path()).store("source", kCode);
  fs::permissions(folder.path(), fs::perms::others_write, fs::perm_options::add);
  folder.write("file", "");
  for (const fs::path& path : {folder.path(), folder / "file", folder / "file/below", fs::path("relative")}) {
    const KernelCache cache(path);
    cache.store("new", kCode);
    EXPECT_EQ(cache.find("source"), std::nullopt);
    EXPECT_EQ(cache.find("new"), std::nullopt);
  }
  EXPECT_EQ(folder.names().size(), 2);
}

TEST(KernelCaches, KeepABoundedNumberOfEntriesAndLeaveOtherFiles) {
  const TemporaryFolder folder;
  folder.write("notes", "");
  const KernelCache cache(folder.path());
  for (std::size_t key = 0; key < KernelCache::kMaxEntries + 3; ++key) cache.store(std::to_string(key), kCode);
  EXPECT_EQ(folder.names().size(), KernelCache::kMaxEntries + 1);
  EXPECT_TRUE(folder.names().contains("notes"));
}

}  // namespace
}  // namespace refocal::test
