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

TEST_F(Tuning, RefusesAValueThatNoCodeCanHave) {
  EXPECT_THROW(prepare(256, {.parameters = Parameters{{"lanes", 3}}}), Error);
}

}  // namespace
}  // namespace rewarp::cpu
