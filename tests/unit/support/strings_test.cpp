#include "support/strings.h"

#include <gmock/gmock.h>

namespace rewarp {
namespace {

TEST(Strings, ChangeTheCaseOfAsciiAlone) {
  EXPECT_EQ(lowerCase("Mali-G78 É"), "mali-g78 É");
  EXPECT_EQ(upperCase("npu-arch é"), "NPU-ARCH é");
}

TEST(Strings, TrimBothEnds) {
  EXPECT_EQ(trim(" \ta b\r\n"), "a b");
  EXPECT_EQ(trim(" \n"), "");
  EXPECT_EQ(trim(""), "");
}

TEST(Strings, SplitIntoLinesWithOrWithoutALastNewline) {
  EXPECT_THAT(linesOf("a\n\nb"), testing::ElementsAre("a", "", "b"));
  EXPECT_THAT(linesOf("a\n"), testing::ElementsAre("a"));
  EXPECT_THAT(linesOf(""), testing::IsEmpty());
}

}  // namespace
}  // namespace rewarp
