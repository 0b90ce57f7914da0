#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>

#include "backend/registry/registry.h"
#include "ir/text.h"
#include "runtime/globals.h"
#include "support/files.h"

namespace rewarp::registry {
namespace {

template <typename Action>
Error errorOf(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  throw std::logic_error("no Error was thrown");
}

/// Stores the block's size plus a global, and traps if the sum is 1000.
constexpr std::string_view kProgram = R"(
  file "k.cu"
  global @bias constant size 4 align 4
  kernel rejected() { reject "recursion" "it recurses" "use a loop" at 0:2 }
  kernel k(%out: ptr) {
    %t = thread_id x
    %first = eq %t, i32 0
    if %first {
      %size = block_dim x
      %address = global_address @bias
      %bias: i32 = load %address
      %sum = add %size, %bias
      store %out, %sum
      %bad = eq %sum, i32 1000
      if %bad { trap null at 0:9:5 }
    }
  })";

class Pipelines : public testing::Test {
 protected:
  Pipelines() { setenv("REWARP_CACHE_DIR", folder.path().c_str(), 1); }

  std::unique_ptr<runtime::Pipeline> create(std::string_view backend, size_t kernel = 1, bool optimize = true) const {
    return findBackend(backend).createPipeline(program, kernel, {optimize});
  }

  runtime::Launch launch(uint32_t threads) const {
    return {.block = {threads}, .arguments = arguments, .buffers = buffers, .globals = globals.buffers()};
  }

  TemporaryDirectory folder;
  std::shared_ptr<const ir::Program> program = std::make_shared<ir::Program>(ir::parse(kProgram));
  runtime::Globals globals{*program};
  uint32_t result = 0;
  uint32_t* pointer = &result;
  std::array<const void*, 1> arguments{static_cast<const void*>(&pointer)};
  std::array<runtime::Buffer, 1> buffers{{{"out", reinterpret_cast<std::byte*>(&result), sizeof result}}};
};

TEST_F(Pipelines, EveryBackEndRunsAndFailsAlike) {
  *globals.buffers()[0].data = std::byte{10};
  for (const runtime::Backend* backend : backends()) {
    SCOPED_TRACE(backend->name());
    EXPECT_TRUE(backend->status().available);
    const auto pipeline = create(backend->name());
    pipeline->run(launch(32));
    EXPECT_EQ(result, 42);

    const Error trap = errorOf([&] { pipeline->run(launch(990)); });
    EXPECT_EQ(trap.diagnostics()[0].code, "assertion_failed");
    EXPECT_EQ(trap.diagnostics()[0].location, (SourceLocation{"k.cu", 9, 5}));
    EXPECT_EQ(errorOf([&] { pipeline->run(launch(1025)); }).failure(), Failure::BadInput);

    const Error rejection = errorOf([&] { create(backend->name(), 0); });
    EXPECT_EQ(rejection.failure(), Failure::Unsupported);
    EXPECT_EQ(rejection.diagnostics()[0].location.line, 2);
  }
}

TEST_F(Pipelines, CpuCodeIsCachedByAllThatShapesIt) {
  const runtime::Artifact first = create("cpu")->prepare(launch(32));
  EXPECT_FALSE(first.cacheHit);
  EXPECT_TRUE(create("cpu")->prepare(launch(32)).cacheHit);
  EXPECT_FALSE(create("cpu")->prepare(launch(64)).cacheHit);
  EXPECT_FALSE(create("cpu", 1, false)->prepare(launch(32)).cacheHit);
  buffers[0].size = uint64_t{1} << 32;
  EXPECT_FALSE(create("cpu")->prepare(launch(32)).cacheHit);
}

TEST_F(Pipelines, DamagedCpuCodeIsRebuilt) {
  const std::string path = create("cpu")->prepare(launch(32)).path;
  writeFile(path, readFile(path).substr(0, 200));
  create("cpu")->run(launch(32));
  EXPECT_EQ(result, 32);
}

TEST_F(Pipelines, OnlySoManyCpuVariantsStayLoaded) {
  const auto pipeline = create("cpu", 1, false);
  for (uint32_t threads = 1; threads <= 66; ++threads) {
    pipeline->run(launch(threads));
    EXPECT_EQ(result, threads);
  }
  const std::string dropped = create("cpu", 1, false)->prepare(launch(65)).path;
  const std::string maps = readFile("/proc/self/maps");
  EXPECT_THAT(maps, testing::HasSubstr(pipeline->prepare(launch(1)).path));
  EXPECT_THAT(maps, testing::Not(testing::HasSubstr(dropped)));
  pipeline->run(launch(65));
  EXPECT_EQ(result, 65);
}

}  // namespace
}  // namespace rewarp::registry
