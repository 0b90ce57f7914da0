#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>

#include "support/diagnostic_json.h"
#include "support/diagnostic_text.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/installation.h"
#include "support/process.h"

namespace rewarp {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Files : public testing::Test {
 protected:
  TemporaryDirectory folder;
  fs::path file = folder.path() / "a b.cu";
};

TEST_F(Files, KeepEveryByte) {
  const std::string bytes = std::string(100'000, '\0') + "\xff\r\n";
  writeFile(file, bytes);
  EXPECT_EQ(readFile(file), bytes);
}

TEST_F(Files, TextLosesItsMarkAndCarriageReturns) {
  writeFile(file, "\xef\xbb\xbfx\r\ny\rz\r");
  EXPECT_EQ(readTextFile(file), "x\ny\rz\r");
}

TEST_F(Files, ReplacingKeepsLinksAndPermissionsAndLeavesNoDraft) {
  writeFile(file, "old");
  fs::permissions(file, fs::perms::owner_all);
  fs::create_symlink(file, folder.path() / "link");
  writeFile(folder.path() / "link", "new");
  EXPECT_EQ(readFile(file), "new");
  EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_all);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 2);
}

TEST_F(Files, ErrorsNameThePathAndTheCause) {
  EXPECT_THAT([&] { readFile(file); }, ThrowsMessage<Error>(HasSubstr("a b.cu': No such file")));
  EXPECT_THAT([&] { readFile(folder.path()); }, ThrowsMessage<Error>(HasSubstr("Is a directory")));
  EXPECT_THAT([&] { writeFile(file / "x", ""); }, ThrowsMessage<Error>(HasSubstr("a b.cu/x': No such file")));
  EXPECT_THAT([&] { writeFile(folder.path(), ""); }, ThrowsMessage<Error>(HasSubstr("Is a directory")));
}

TEST_F(Files, TemporaryDirectoryGoesWithItsContents) {
  {
    const TemporaryDirectory inner(folder.path());
    writeFile(inner.path() / "x", "x");
  }
  EXPECT_TRUE(fs::is_empty(folder.path()));
}

TEST(Process, ArgumentsStayText) {
  EXPECT_EQ(runProcess({"printf", "%s|", "$HOME", "a b", "*;"}).output, "$HOME|a b|*;|");
}

TEST(Process, CapturesMoreThanAPipeHolds) {
  const ProcessResult result = runProcess({"sh", "-c", "head -c 300000 /dev/zero >&2; cat; echo done; exit 3"});
  EXPECT_EQ(result.errors.size(), 300000);
  EXPECT_EQ(result.output, "done\n");
  EXPECT_EQ(result.ending(), "exited with status 3");
}

TEST(Process, ReportsASignalAndAMissingProgram) {
  const ProcessResult result = runProcess({"sh", "-c", "kill -TERM $$"});
  EXPECT_FALSE(result.succeeded());
  EXPECT_EQ(result.signal, SIGTERM);
  EXPECT_THAT([] { runProcess({"/no/such/tool"}); }, ThrowsMessage<Error>(HasSubstr("cannot run '/no/such/tool'")));
}

TEST(Hash, IsXxh3AndKeepsPartsApart) {
  EXPECT_EQ(hashOf(""), "99aa06d3014798d86001c324468d497f");
  EXPECT_NE(Hasher().add("ab").add("c").digest(), Hasher().add("a").add("bc").digest());
}

TEST(Installation, IsTheBuildTreeOfATest) {
  EXPECT_EQ(installation::prefix(), fs::canonical("/proc/self/exe").parent_path().parent_path());
  EXPECT_THAT(runProcess({installation::clang(), "--version"}).output, HasSubstr("version 22."));
}

TEST_F(Files, DiagnosticsLookLikeClangs) {
  writeFile(file, "\xef\xbb\xbf  s[t] = 1;\r\n\t/* \xc3\xa9 */ x = s[0];\r\n");
  const Diagnostic diagnostics[] = {
      {.code = "data_race",
       .message = "a race",
       .location = {file, 2, 15},
       .label = "read here",
       .related = {{{file, 1, 3}, "written here"}, {{"gone.h", 7}, "declared here"}},
       .suggestedFix = "add a barrier"},
      {.severity = Severity::Warning, .code = "odd", .message = "past the end", .location = {file, 9, 1}},
      {.code = "bad_usage", .message = "nowhere"}};
  EXPECT_EQ(renderDiagnostics(diagnostics), file.string() +
                                                ":2:15: error: a race [data_race]\n"
                                                "    2 | \t/* \xc3\xa9 */ x = s[0];\n"
                                                "      | \t            ^ read here\n"
                                                "    1 |   s[t] = 1;\n"
                                                "      |   ^ written here\n"
                                                "gone.h:7: note: declared here\n"
                                                "fix: add a barrier\n" +
                                                file.string() +
                                                ":9:1: warning: past the end [odd]\n"
                                                "rewarp: error: nowhere [bad_usage]\n");
}

TEST(DiagnosticJson, RoundTripsWithErrorsFirst) {
  const Diagnostic warning{.severity = Severity::Warning, .code = "w", .message = "caf\xe9"};
  const Diagnostic error{Severity::Error, "e", "m", {"a.cu", 3, 4}, "here", {{{"b.h", 5, 6}, "there"}}, "mend it"};
  const auto parsed = parseDiagnosticsJson(printDiagnosticsJson(std::vector{warning, error}));
  ASSERT_TRUE(parsed);
  EXPECT_EQ(renderDiagnostics(*parsed),
            "a.cu:3:4: error: m [e]\nb.h:5:6: note: there\nfix: mend it\nrewarp: warning: caf\xef\xbf\xbd [w]\n");
  EXPECT_EQ(parsed->front().label, "here");
}

TEST(DiagnosticJson, RefusesAnythingElse) {
  for (const char* text : {"", "Stack dump:", "[]", "{}", R"({"diagnostics": [{}]})"}) {
    EXPECT_FALSE(parseDiagnosticsJson(text)) << text;
  }
}

}  // namespace
}  // namespace rewarp
