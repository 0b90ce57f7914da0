#include "runtime/format.h"

#include <gtest/gtest.h>

#include <cstring>
#include <vector>

namespace rewarp::runtime {
namespace {

template <typename... Arguments>
std::string print(const char* format, Arguments... arguments) {
  std::vector<std::byte> buffer;
  [[maybe_unused]] const auto pack = [&]<typename T>(T value) {
    const size_t offset = (buffer.size() + sizeof(T) - 1) / sizeof(T) * sizeof(T);
    buffer.resize(offset + sizeof(T));
    std::memcpy(&buffer[offset], static_cast<const void*>(&value), sizeof(T));
  };
  (pack(arguments), ...);
  return formatPrintf(format, buffer.data());
}

TEST(Printf, ReadsNaturallyAlignedArguments) {
  EXPECT_EQ(print("%d %.2f %c %lld %s|%zu", -1, 0.5, int{'x'}, -(1LL << 40), "hi", size_t{7}),
            "-1 0.50 x -1099511627776 hi|7");
  EXPECT_EQ(print("%-4d|%04x|%+*.*f|%hhu|%.2s|100%%", 1, 255, 6, 1, 2.0, 257, "abc"), "1   |00ff|  +2.0|1|ab|100%");
  EXPECT_EQ(print("%s %p", nullptr, uint64_t{0x10}), "(null) 0x10");
}

TEST(Printf, PrintsWhatItCannotConvertAsItStands) {
  int untouched = 5;
  EXPECT_EQ(print("a%n%d", &untouched, 3), "a%n3");
  EXPECT_EQ(untouched, 5);
  EXPECT_EQ(print("%d %y %1$s %"), "%d %y %1$s %");
  EXPECT_EQ(print("%99999999999999999999d", 1).size(), 1 << 16);
}

}  // namespace
}  // namespace rewarp::runtime
