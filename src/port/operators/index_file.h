#pragma once

#include "port/operators/recall.h"
#include "port/session/json.h"

/// The index as a file, and its operators as the results of commands.
namespace rewarp::port::operators {

inline constexpr int kIndexVersion = 1;

/// Replaces the file whole, or not at all.
void saveIndex(const Index& index, const std::filesystem::path& path);

/// Also loads its lock: `lock`, or if that is empty the one that it was made from. Throws `bad_index`, or `stale_index`
/// if it is of another format or another lock.
Index loadIndex(const std::filesystem::path& path, const std::filesystem::path& lock);

/// The counts, and all that is unreadable or excluded.
Json summaryOf(const Index& index);
Json toJson(const Index& index, const Found& found);
Json toJson(const Index& index, const Candidate& candidate);

}  // namespace rewarp::port::operators
