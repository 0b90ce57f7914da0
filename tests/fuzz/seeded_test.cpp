#include <gtest/gtest.h>

#include "mutate.h"
#include "support/environment.h"
#include "target.h"

namespace rewarp::fuzz {

void PrintTo(const Target& target, std::ostream* out) { *out << target.name; }

namespace {

size_t setting(const char* name, size_t otherwise) {
  const std::optional<std::string> value = environmentVariable(name);
  return value ? std::stoul(*value) : otherwise;
}

class Parser : public testing::TestWithParam<Target> {
 protected:
  static std::optional<std::string> outcomeOf(const std::string& input) {
    try {
      return refusalOf(GetParam(), input);
    } catch (const std::exception& finding) {
      ADD_FAILURE() << finding.what() << "\nfor " << testing::PrintToString(input);
      return finding.what();
    }
  }

  const Inputs seeds = GetParam().seeds();
};

INSTANTIATE_TEST_SUITE_P(Each, Parser, testing::ValuesIn(allTargets()), testing::PrintToStringParamName());

TEST_P(Parser, AcceptsItsSeeds) {
  ASSERT_FALSE(seeds.empty());
  for (const std::string& seed : seeds) EXPECT_EQ(outcomeOf(seed), std::nullopt) << seed;
}

TEST_P(Parser, AcceptsOrRefusesEachMutant) {
  std::mt19937 random(setting("REWARP_FUZZ_SEED", 1));
  const size_t count = setting("REWARP_FUZZ_COUNT", GetParam().mutants);
  size_t accepted = 0;
  for (size_t i = 0; i < count; ++i) {
    const std::string& seed = seeds[i % seeds.size()];
    const std::string mutant = mutate(seed, seeds, random);
    accepted += !outcomeOf(mutant) && mutant != seed;
  }
  EXPECT_GT(accepted, count / 100) << "too few mutants reach what follows the parser";
}

}  // namespace
}  // namespace rewarp::fuzz
