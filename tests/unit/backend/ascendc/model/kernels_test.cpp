#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <map>
#include <sstream>

#include "backend/ascendc/model/build.h"
#include "support/files.h"

namespace rewarp::ascendc {
namespace {

namespace fs = std::filesystem;

/// A case of a program in tests/programs/ascend, with the comment above it.
struct Case {
  std::string file;
  std::string name;
  std::string comment;
  std::string chip = "dav-2201";
};

void PrintTo(const Case& tested, std::ostream* out) { *out << tested.name; }

fs::path pathOf(const std::string& file) { return fs::path(REWARP_TESTS_DIR) / "programs/ascend" / file; }

void addCases(std::vector<Case>& cases, const std::string& file) {
  std::istringstream lines(readFile(pathOf(file)));
  for (std::string line, previous; std::getline(lines, line); previous = line) {
    if (!line.starts_with("KERNEL") && !line.starts_with("HOST(")) continue;
    // A kind such as __mix__(0, 1) comes before the name, and ends as no name does.
    const size_t kindEnd = line.find("__mix__") != std::string::npos ? line.find("), ") + 1 : line.find(", ");
    const size_t start = line.starts_with("KERNEL_OF") ? kindEnd + 2 : line.find('(') + 1;
    Case found{file, line.substr(start, line.find_first_of(",)", start) - start), previous.substr(3)};
    if (found.comment.ends_with(" (dav-3510)")) {
      found.chip = "dav-3510";
      found.comment.resize(found.comment.rfind(" ("));
    }
    cases.push_back(found);
  }
}

std::vector<Case> allCases(bool giveNumbers) {
  std::vector<Case> cases;
  for (const char* file : {"traps.asc", "results.asc", "mixed.asc"}) addCases(cases, file);
  std::erase_if(cases, [&](const Case& found) { return found.comment.starts_with("gives") != giveNumbers; });
  return cases;
}

ProcessResult run(const Case& tested, bool isBroken) {
  static const TemporaryDirectory cache;
  static std::map<std::string, fs::path> programs;
  fs::path& program = programs[tested.file + tested.chip];
  if (program.empty()) {
    setenv("REWARP_CACHE_DIR", cache.path().c_str(), 1);
    unsetenv("REWARP_NPU_CORES");
    program = buildWithModel(std::vector{pathOf(tested.file)}, tested.chip);
  }
  std::vector<std::string> arguments{program.string(), tested.name};
  if (isBroken) arguments.emplace_back("broken");
  return runProcess(arguments);
}

std::vector<float> numbersOf(const std::string& text) {
  std::vector<float> numbers;
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    if (word != "gives" && word != "about") numbers.push_back(std::stof(word));
  }
  return numbers;
}

std::string nameOf(const testing::TestParamInfo<Case>& info) { return info.param.name; }

using Mistake = testing::TestWithParam<Case>;

TEST_P(Mistake, IsAllThatTraps) {
  const ProcessResult right = run(GetParam(), false);
  EXPECT_TRUE(right.succeeded()) << right.ending() << ": " << right.errors;

  const ProcessResult broken = run(GetParam(), true);
  const std::optional<Trap> trap = trapOf(broken);
  ASSERT_TRUE(trap) << broken.ending() << ": " << broken.errors;
  const std::string& comment = GetParam().comment;
  EXPECT_EQ(trap->code, comment.substr(0, comment.find(':'))) << trap->message;
  EXPECT_THAT(trap->message, testing::HasSubstr(comment.substr(comment.find(':') + 2)));
}

INSTANTIATE_TEST_SUITE_P(Model, Mistake, testing::ValuesIn(allCases(false)), nameOf);

using Kernel = testing::TestWithParam<Case>;

TEST_P(Kernel, GivesItsNumbers) {
  const ProcessResult result = run(GetParam(), false);
  ASSERT_TRUE(result.succeeded()) << result.ending() << ": " << result.errors;
  const std::vector<float> expected = numbersOf(GetParam().comment);
  const std::vector<float> actual = numbersOf(result.output);
  if (GetParam().comment.starts_with("gives about")) {
    EXPECT_THAT(actual, testing::Pointwise(testing::FloatNear(1e-6F), expected));
  } else {
    EXPECT_EQ(actual, expected);
  }
}

INSTANTIATE_TEST_SUITE_P(Model, Kernel, testing::ValuesIn(allCases(true)), nameOf);

}  // namespace
}  // namespace rewarp::ascendc
