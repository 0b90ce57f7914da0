#pragma once

#include <string>
#include <vector>

#include "cli/console.h"

namespace rewarp::cli {

struct CacheFlags {
  std::string action = "show";
  std::vector<std::string> kinds;  ///< To clear. Empty for all.
};

int manageCache(const CacheFlags& flags, Console& console);

/// Such as "/home/me/.cache/rewarp (12.0 MB of 5.0 GB)". Throws a BadInput Error if it can take no entry.
std::string summarizeCache();

}  // namespace rewarp::cli
