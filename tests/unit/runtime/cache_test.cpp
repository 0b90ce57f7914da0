#include "runtime/cache.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <thread>

#include "runtime/cache_lock.h"
#include "support/diagnostic.h"
#include "support/files.h"
#include "support/hash.h"

namespace rewarp::runtime {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Optional;
using testing::ThrowsMessage;

/// Four of these fit the bound, and five do not.
constexpr size_t kLarge = 215'000;

std::string nameOf(int number, const char* extension = ".so") { return hashOf(std::to_string(number)) + extension; }

class Caching : public testing::Test {
 protected:
  Caching() {
    setenv("REWARP_CACHE_DIR", directory.c_str(), 1);
    setenv("REWARP_CACHE_SIZE", "1M", 1);
    setenv("TMPDIR", folder.path().c_str(), 1);
  }
  ~Caching() override {
    unsetenv("REWARP_CACHE_SIZE");
    unsetenv("TMPDIR");
  }

  static fs::path entries() { return Cache().folders().front().path(); }

  /// Entries that are stored like this were last used in that order, and long ago.
  void storeLongAgo(const std::string& name, size_t bytes = kLarge) {
    fs::last_write_time(Cache().store(name, std::string(bytes, 'x')).path, past += std::chrono::seconds(1));
  }

  static std::string present(int count) {
    std::string numbers;
    for (int i = 0; i < count; ++i) numbers += fs::exists(entries() / nameOf(i)) ? std::to_string(i) : "";
    return numbers;
  }

  TemporaryDirectory folder;
  fs::path directory = folder.path() / "cache";
  fs::file_time_type past = fs::file_time_type::clock::now() - std::chrono::hours(9);
};

TEST_F(Caching, DamagedEntriesAreMisses) {
  const Cache cache;
  EXPECT_FALSE(cache.find(nameOf(0)));
  const fs::path path = cache.store(nameOf(0), "contents").path;
  EXPECT_EQ(cache.find(nameOf(0))->contents, "contents");

  const std::string whole = readFile(path);
  for (const std::string& damaged : {std::string(), whole.substr(0, whole.size() - 1), "X" + whole.substr(1),
                                     readFile(cache.store(nameOf(1), "contents").path)}) {
    writeFile(path, damaged);
    EXPECT_FALSE(cache.find(nameOf(0)));
  }
}

TEST_F(Caching, AnEntryIsWholeAndStaysWhileOthersReplaceAndEvict) {
  std::vector<std::jthread> writers(8);
  for (int writer = 0; writer < 8; ++writer) {
    writers[writer] = std::jthread([writer] {
      for (int i = 0; i < 12; ++i) {
        const std::string name = nameOf((i + writer / 2) % 7);
        const Cache::Entry held = Cache().store(name, std::string(kLarge, static_cast<char>('a' + writer)));
        EXPECT_EQ(held.path.parent_path(), entries());
        EXPECT_TRUE(Cache().find(name));
      }
    });
  }
}

TEST_F(Caching, EvictsTheLeastRecentlyUsed) {
  for (int i = 0; i < 4; ++i) storeLongAgo(nameOf(i));
  EXPECT_EQ(present(6), "0123");
  Cache().find(nameOf(0));
  storeLongAgo(nameOf(4));
  EXPECT_EQ(present(6), "0234");
  storeLongAgo(nameOf(5));
  EXPECT_EQ(present(6), "0345");
}

TEST_F(Caching, EvictsCostlyEntriesLast) {
  for (const char* extension : {".tuned", ".plan"}) storeLongAgo(nameOf(9, extension));
  for (int i = 0; i < 6; ++i) storeLongAgo(nameOf(i));
  EXPECT_EQ(present(6), "45");
  EXPECT_TRUE(Cache().find(nameOf(9, ".tuned")) && Cache().find(nameOf(9, ".plan")));
}

TEST_F(Caching, KeepsAnEntryUntilItsUserIsDone) {
  storeLongAgo(nameOf(0));
  std::optional<Cache::Entry> inUse = Cache().find(nameOf(0));
  storeLongAgo(nameOf(0));
  for (int i = 1; i < 7; ++i) storeLongAgo(nameOf(i));
  EXPECT_EQ(present(7), "03456");
  inUse.reset();
  storeLongAgo(nameOf(7), 1);
  EXPECT_EQ(present(8), "34567");
}

TEST_F(Caching, AnEntryAboveTheBoundPushesNothingOut) {
  storeLongAgo(nameOf(0));
  storeLongAgo(nameOf(1), 2'000'000);
  EXPECT_EQ(present(3), "01");
  storeLongAgo(nameOf(2));
  EXPECT_EQ(present(3), "02");
}

TEST_F(Caching, KeepsItsBoundWithADamagedLedger) {
  for (int i = 0; i < 4; ++i) storeLongAgo(nameOf(i));
  int next = 4;
  for (const std::string& damaged : {std::string(), std::string(16, '\0'), std::string(99, '\xff')}) {
    writeFile(entries() / "ledger", damaged);
    storeLongAgo(nameOf(next++));
    EXPECT_EQ(present(next).size(), 4);
  }
}

TEST_F(Caching, RemovesOnlyTheDraftsOfWritersThatHaveGone) {
  storeLongAgo(nameOf(0));
  const fs::path drafts = entries() / "drafts";
  for (const std::string& name : {hashOf("dead"), hashOf("alive"), std::string("notes")}) writeFile(drafts / name, "");
  const CacheLock alive(entries(), CacheLock::Purpose::Use, hashOf("alive"));
  storeLongAgo(nameOf(1));
  EXPECT_THAT(std::vector<fs::path>(fs::directory_iterator(drafts), {}),
              testing::UnorderedElementsAre(drafts / hashOf("alive"), drafts / "notes"));
}

TEST_F(Caching, IsPrivateAndTrustsNoFolderThatOthersCanWrite) {
  const fs::path usual = Cache().store(nameOf(0), "planted").path.parent_path();
  EXPECT_EQ(fs::status(usual).permissions(), fs::perms::owner_all);
  fs::permissions(usual, fs::perms::others_read | fs::perms::others_exec, fs::perm_options::add);
  EXPECT_TRUE(Cache().find(nameOf(0)));
  EXPECT_EQ(fs::status(usual).permissions(), fs::perms::owner_all);

  fs::permissions(usual, fs::perms::all);
  const Cache cache;
  EXPECT_THAT(cache.problem(), Optional(HasSubstr("only you can write")));
  EXPECT_THAT(cache.problem(), Optional(HasSubstr("; new entries go to ")));
  EXPECT_FALSE(cache.find(nameOf(0)));
  EXPECT_EQ(cache.store(nameOf(1), "x").path.parent_path().parent_path(), cache.spareDirectory());

  fs::permissions(cache.spareDirectory(), fs::perms::all);
  EXPECT_FALSE(cache.find(nameOf(1)));
  EXPECT_THAT(cache.problem(), Optional(HasSubstr("; nor in ")));
  EXPECT_THAT([&] { cache.storeOrThrow(nameOf(1), "x"); }, ThrowsMessage<Error>(HasSubstr("; nor in ")));
  EXPECT_EQ(cache.store(nameOf(1), "x").contents, "x");
}

TEST_F(Caching, TheSparesEntryIsTheLaterOneAndMovesBack) {
  const fs::path usual = Cache().store(nameOf(0, ".tuned"), "earlier").path;
  fs::rename(directory, folder.path() / "away");
  writeFile(directory, "");
  EXPECT_THAT(Cache().problem(), Optional(HasSubstr("Not a directory")));
  const fs::path spared = Cache().store(nameOf(0, ".tuned"), "later").path;
  EXPECT_EQ(Cache().find(nameOf(0, ".tuned"))->path, spared);

  fs::remove(directory);
  fs::rename(folder.path() / "away", directory);
  const std::optional<Cache::Entry> entry = Cache().find(nameOf(0, ".tuned"));
  EXPECT_EQ(entry->path, usual);
  EXPECT_EQ(entry->contents, "later");
  EXPECT_FALSE(fs::exists(spared));
}

TEST_F(Caching, ReadsItsBoundAsPeopleTypeIt) {
  const std::pair<const char*, uint64_t> sizes[] = {{"", 5'000'000'000},   {"3000000", 3'000'000},
                                                    {"500M", 500'000'000}, {"1.5 gb", 1'500'000'000},
                                                    {"2GiB", 1U << 31},    {"2e6", 2'000'000}};
  for (const auto& [text, bytes] : sizes) {
    setenv("REWARP_CACHE_SIZE", text, 1);
    EXPECT_EQ(Cache().bound(), bytes) << text;
  }
  for (const char* text : {"0", "500", "-1G", "G", "big", "nan", "inf", "1e30", "2 Gigs", "1,5G"}) {
    setenv("REWARP_CACHE_SIZE", text, 1);
    EXPECT_THAT([] { Cache(); }, ThrowsMessage<Error>(HasSubstr("REWARP_CACHE_SIZE"))) << text;
  }
}

}  // namespace
}  // namespace rewarp::runtime
