#include "backend/ascendc/model/build.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>

#include "backend/ascendc/model/launches.h"
#include "support/diagnostic.h"
#include "support/files.h"

namespace rewarp::ascendc {
namespace {

namespace fs = std::filesystem;

TEST(Launches, BecomeCalls) {
  EXPECT_EQ(spellLaunchesAsCalls("k<A<B>><<<n >> 1, 0, s<T>>>>(x);"),
            "k<A<B>> % ::ascend_model::configure(n >> 1, 0, s<T>)(x);");
  EXPECT_EQ(spellLaunchesAsCalls("k<<<1'000, g(A<B<C<D>>>{}), s>>>(x); A<B<C<D>>> a;"),
            "k % ::ascend_model::configure(1'000, g(A<B<C<D>>>{}), s)(x); A<B<C<D>>> a;");
}

TEST(Launches, AreNotInLiteralsOrOperators) {
  for (const char* text : {R"(f("\"<<<", '"', "<<<");)", R"text(R"x(" <<< )" <<<)x")text", "operator <<<T>(a, b)"}) {
    EXPECT_EQ(spellLaunchesAsCalls(text), text);
  }
}

class Building : public testing::Test {
 protected:
  void SetUp() override { setenv("REWARP_CACHE_DIR", (root_.path() / "cache").c_str(), 1); }

  /// The program exits with the number of vector cores, plus `extra` from a header.
  fs::path build(const std::string& name, const std::string& extra, std::string_view chip = "dav-2201") {
    const fs::path folder = root_.path() / name;
    createDirectories(folder);
    writeFile(folder / "extra.h", "int extra() { return " + extra + "; }\n");
    writeFile(folder / "k.asc", "#include \"extra.h\"\nconst char* file = __FILE__;\n");
    writeFile(folder / "main.cpp", R"(#include "tiling/platform/platform_ascendc.h"
int extra();
int main() { return platform_ascendc::PlatformAscendCManager::GetInstance()->GetCoreNumAiv() + extra(); }
)");
    return buildWithModel(std::vector{folder / "k.asc", folder / "main.cpp"}, chip);
  }

  TemporaryDirectory root_;
};

TEST_F(Building, IsCachedByContent) {
  unsetenv("REWARP_NPU_CORES");
  const fs::path program = build("first", "1");
  EXPECT_EQ(runProcess({program.string()}).exitCode, 49);
  EXPECT_EQ(build("$(second) folder", "1"), program);
  EXPECT_EQ(runProcess({build("first", "2").string()}).exitCode, 50);
  EXPECT_EQ(runProcess({build("first", "1", "dav-3510").string()}).exitCode, 65);

  EXPECT_EQ(runProcess({"env", "REWARP_NPU_CORES=20", program.string()}).exitCode, 41);
  EXPECT_EQ(trapOf(runProcess({"env", "REWARP_NPU_CORES=many", program.string()})).value().code, "bad_environment");
}

TEST_F(Building, RefusesWhatItCannotCompile) {
  using testing::HasSubstr;
  EXPECT_THAT([&] { build("first", "missing"); }, testing::ThrowsMessage<Error>(HasSubstr("extra.h:1:22: error")));
  EXPECT_THAT([&] { build("first", "1", "dav-1"); }, testing::ThrowsMessage<Error>(HasSubstr("no chip 'dav-1'")));
}

TEST_F(Building, KeepsTheHostsFunctionsFromKernels) {
  const fs::path source = root_.path() / "k.asc";
  const std::string rest =
      "inline int helper() { return 1; }\n__global__ __vector__ void k() { helper(); }\nint main() {}\n";
  writeFile(source, rest);
  EXPECT_THAT([&] { buildWithModel(std::vector{source}, "dav-2201"); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("call to __host__ function from __global__ function")));
  writeFile(source, "__aicore__ " + rest);
  EXPECT_TRUE(runProcess({buildWithModel(std::vector{source}, "dav-2201").string()}).succeeded());
}

TEST(Traps, NeedTheirStatus) {
  EXPECT_FALSE(trapOf({.exitCode = 1, .errors = "ascend model: code: message\n"}));
  EXPECT_EQ(trapOf({.exitCode = kTrapStatus, .errors = "x\nascend model: code: a: b\n"}).value().message, "a: b");
}

}  // namespace
}  // namespace rewarp::ascendc
