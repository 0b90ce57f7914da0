#include "support/control_groups.h"

#include <gtest/gtest.h>

#include "support/files.h"

namespace rewarp {
namespace {

TEST(ControlGroups, TheTightestLimitsTheMemory) {
  const TemporaryDirectory root;
  const auto save = [&](const std::string& name, const char* text) {
    createDirectories((root.path() / name).parent_path());
    writeFile(root.path() / name, text);
  };
  const uint64_t installed = usableMemory(root.path());
  save("proc/self/cgroup", "3:memory:/old\n0::/a/b\n");
  save("sys/fs/cgroup/a/b/memory.max", "max\n");
  save("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  EXPECT_EQ(usableMemory(root.path()), installed);
  save("sys/fs/cgroup/a/memory.max", "8192\n");
  EXPECT_EQ(usableMemory(root.path()), 8192);
  save("sys/fs/cgroup/memory/old/memory.limit_in_bytes", "4096\n");
  EXPECT_EQ(usableMemory(root.path()), 4096);
}

}  // namespace
}  // namespace rewarp
