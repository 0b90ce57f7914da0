#include "support/words.h"

#include <gmock/gmock.h>

namespace rewarp {
namespace {

using testing::ElementsAre;

TEST(SplittingAsAShell, FollowsQuotesAndExpandsNothing) {
  const ShellWords split = splitAsShell(R"( a\ b  'c "d\' "e\"\n"'' "" $(f);* )");
  EXPECT_THAT(split.words, ElementsAre("a b", R"(c "d\)", R"(e"\n)", "", "$(f);*"));
  EXPECT_FALSE(split.hasOpenQuote);
  EXPECT_THAT(splitAsShell("a \\\n b\\\nc").words, ElementsAre("a", "bc"));
  EXPECT_THAT(splitAsShell("a b,'c,d'", ",").words, ElementsAre("a b", "c,d"));
  EXPECT_TRUE(splitAsShell("a 'b").hasOpenQuote);
}

}  // namespace
}  // namespace rewarp
