#include "backend/cpu/tuning.h"

#include <gtest/gtest.h>

#include <array>
#include <cstdlib>

#include "backend/cpu/backend.h"
#include "ir/text.h"
#include "support/files.h"

namespace rewarp::cpu {
namespace {

using runtime::Parameters;

class Tuning : public testing::Test {
 protected:
  Tuning() { setenv("REWARP_CACHE_DIR", cache_.path().c_str(), 1); }
  ~Tuning() override {
    unsetenv("REWARP_CACHE_DIR");
    unsetenv("REWARP_TUNED");
    unsetenv("REWARP_CPU");
  }

  runtime::Artifact prepare(uint32_t threads, const runtime::CompileOptions& options = {}) {
    const std::array<const void*, 1> arguments{static_cast<const void*>(&pointer_)};
    return createBackend()->createPipeline(program_, 0, options)->prepare({.block = {threads}, .arguments = arguments});
  }

  const TemporaryDirectory cache_;
  const void* const pointer_ = nullptr;
  const std::shared_ptr<const ir::Program> program_ = std::make_shared<ir::Program>(ir::parse(R"(
    kernel k(%y: ptr) {
      %t = thread_id x
      %wide: i64 = zext %t
      %offset = shl %wide, i64 2
      %p = ptradd %y, %offset
      store %p, %t
    })"));
  const Parameters tuned_{{"lanes", 4}, {"threads_per_pass", 128}};
};

TEST_F(Tuning, ReachesLaterLaunchesOfThatBlockSizeAlone) {
  const std::string derivedCode = readFile(prepare(256).path);
  tunedFor(*program_, 0).keep({256}, tuned_);
  EXPECT_EQ(prepare(256).parameters, tuned_);
  EXPECT_NE(readFile(prepare(256).path), derivedCode);
  EXPECT_TRUE(prepare(128).parameters.empty());

  EXPECT_TRUE(prepare(256, {.parameters = Parameters()}).parameters.empty());
  setenv("REWARP_TUNED", "0", 1);
  EXPECT_EQ(readFile(prepare(256).path), derivedCode);
}

TEST_F(Tuning, ReachesTheKernelInAFileWithMoreVariables) {
  const auto with = [](const std::string& globals, const std::string& source) {
    return tunedFor(
        ir::parse(globals + "kernel k(%y: ptr) { %p = global_address " + source + " %x: i32 = load %p store %y, %x }"),
        0);
  };
  with("global @0 literal size 4 ", "@0").keep({256}, tuned_);
  const std::string more = "global @other device size 8 global @1 literal size 4 ";
  EXPECT_EQ(with(more, "@1").find({256}), tuned_);
  EXPECT_TRUE(with(more, "@other").find({256}).empty());
}

TEST_F(Tuning, LeavesWhatAnotherSearchKeptEvenWhileThatIsIgnored) {
  const runtime::Tuned tuned = tunedFor(*program_, 0);
  tuned.keep({256}, {{"lanes", 4}, {"threads_per_pass", 16}, {"tile_edge", 128}});
  setenv("REWARP_TUNED", "0", 1);
  tuned.replace({256}, tunablesOf(false), {{"lanes", 1}});
  unsetenv("REWARP_TUNED");
  EXPECT_EQ(tuned.find({256}), (Parameters{{"lanes", 1}, {"tile_edge", 128}}));
}

TEST_F(Tuning, CentresOnTheProcessorThatTheCodeIsFor) {
  for (const auto& [processor, lanes] : {std::pair("x86-64-v2", 4), std::pair("x86-64-v4", 16)}) {
    setenv("REWARP_CPU", processor, 1);
    const runtime::Tunable width = tunablesOf(false).front();
    EXPECT_EQ(width.derived, lanes);
    EXPECT_EQ(width.values.back(), lanes);
  }
}

TEST_F(Tuning, RefusesAValueThatNoCodeCanHave) {
  EXPECT_THROW(prepare(256, {.parameters = Parameters{{"lanes", 3}}}), Error);
}

}  // namespace
}  // namespace rewarp::cpu
