#include "support/control_groups.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>

namespace rewarp {

namespace fs = std::filesystem;

std::vector<fs::path> controlGroups(const fs::path& root) {
  std::vector<fs::path> groups;
  std::ifstream memberships(root / "proc/self/cgroup");
  std::string id;
  std::string controllers;  // Empty in version 2.
  std::string path;
  while (std::getline(memberships, id, ':') && std::getline(memberships, controllers, ':') &&
         std::getline(memberships, path)) {
    // A group's ancestors limit it too, and in a container only the topmost may be visible.
    fs::path group = root / "sys/fs/cgroup" / controllers;
    for (const fs::path& step : fs::path(path)) groups.push_back(group /= step.relative_path());
  }
  return groups;
}

uint64_t usableMemory(const fs::path& root) {
  uint64_t least = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  for (const fs::path& group : controlGroups(root)) {
    for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
      if (uint64_t limit = 0; std::ifstream(group / file) >> limit) least = std::min(least, limit);
    }
  }
  return least;
}

}  // namespace rewarp
