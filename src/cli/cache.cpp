#include "cli/cache.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "runtime/cache.h"
#include "runtime/cache_warning.h"
#include "support/byte_size.h"

namespace rewarp::cli {
namespace {

using runtime::Cache;
using runtime::CacheFolder;
using runtime::CacheKind;
using Entries = std::vector<CacheFolder::Listed>;

struct Usage {
  uint64_t entries = 0;
  uint64_t bytes = 0;

  void add(const CacheFolder::Listed& entry) {
    ++entries;
    bytes += entry.bytes;
  }

  port::Json toJson() const { return {{"entries", entries}, {"bytes", bytes}}; }
  std::string text() const {
    return fmt::format("{} in {} {}", formatSize(bytes), entries, entries == 1 ? "entry" : "entries");
  }
};

Entries entriesOf(const Cache& cache) {
  Entries entries;
  for (const CacheFolder& folder : cache.folders()) std::ranges::move(folder.list(), std::back_inserter(entries));
  return entries;
}

/// Of all of them, if there is no `kind`.
Usage usageOf(const Entries& entries, const CacheKind* kind = nullptr) {
  Usage usage;
  for (const CacheFolder::Listed& entry : entries) {
    if (kind == nullptr || entry.kind == kind) usage.add(entry);
  }
  return usage;
}

[[noreturn]] void unusable(std::string message) {
  throw Error(Failure::BadInput,
              Diagnostic{.code = "cache_unusable",
                         .message = std::move(message),
                         .suggestedFix = "make room there, or set REWARP_CACHE_DIR to a directory of your own"});
}

void checkKinds(const CacheFlags& flags) {
  if (flags.action != "clear" && !flags.kinds.empty()) usageError("only `rewarp cache clear` takes kinds");
  std::vector<std::string_view> known;
  for (const CacheKind& kind : runtime::cacheKinds()) known.push_back(kind.name);
  for (const std::string& kind : flags.kinds) {
    if (std::ranges::count(known, kind) != 0) continue;
    usageError(fmt::format("the cache has no kind '{}'", kind), fmt::format("use one of {}", fmt::join(known, ", ")));
  }
}

std::string clear(const Cache& cache, const std::vector<std::string>& kinds, port::Json& body) {
  Usage removed;
  Usage inUse;
  for (const CacheFolder& folder : cache.folders()) {
    for (const CacheFolder::Listed& entry : folder.list()) {
      if (!kinds.empty() && std::ranges::count(kinds, entry.kind->name) == 0) continue;
      std::error_code error;
      (folder.remove(entry.name, error) ? removed : inUse).add(entry);
      if (error)
        unusable(fmt::format("cannot remove '{}': {}", (folder.path() / entry.name).string(), error.message()));
    }
    folder.trim();
  }
  body["removed"] = removed.toJson();
  body["in_use"] = inUse.toJson();
  return row("removed", removed.text()) +
         row("kept", inUse.entries == 0 ? "" : inUse.text() + ", which other processes are using");
}

std::string show(const Cache& cache, port::Json& body) {
  const Entries entries = entriesOf(cache);
  const Usage total = usageOf(entries);
  const bool hasSpare = std::filesystem::exists(cache.spareDirectory());
  body["directory"] = cache.directory().string();
  body["spare_directory"] = cache.spareDirectory().string();
  body["bound_bytes"] = cache.bound();
  body.update(total.toJson());
  std::string text = row("directory", cache.directory().string()) +
                     row("spare", hasSpare ? cache.spareDirectory().string() : "") +
                     row("size", fmt::format("{}, of at most {}", total.text(), formatSize(cache.bound())));
  for (const CacheKind& kind : runtime::cacheKinds()) {
    const Usage usage = usageOf(entries, &kind);
    body["kinds"][std::string(kind.name)] = usage.toJson();
    if (usage.entries == 0) continue;
    text += row(kind.name, fmt::format("{:>8} {:>6}  {}", formatSize(usage.bytes), usage.entries, kind.description));
  }
  return text;
}

}  // namespace

int manageCache(const CacheFlags& flags, Console& console) {
  checkKinds(flags);
  const Cache cache;
  port::Json body = port::Json::object();
  std::string text;
  if (flags.action == "clear") text = clear(cache, flags.kinds, body);
  if (flags.action == "trim") std::ranges::for_each(cache.folders(), &CacheFolder::trim);
  text += show(cache, body);
  if (const std::optional<std::string> problem = cache.problem()) runtime::warnOfCache(*problem);
  return console.finish(text, body);
}

std::string summarizeCache() {
  const Cache cache;
  if (const std::optional<std::string> problem = cache.problem()) unusable(*problem);
  return fmt::format("{} ({} of {})", cache.directory().string(), formatSize(usageOf(entriesOf(cache)).bytes),
                     formatSize(cache.bound()));
}

}  // namespace rewarp::cli
