#include "backend/registry/router.h"

#include <gtest/gtest.h>

#include <cstdlib>

#include "ir/text.h"
#include "runtime/cache.h"
#include "support/files.h"

namespace rewarp::registry {
namespace {

/// Its every kernel adds 1 to the first byte of the launch, and prints.
struct StandIn : runtime::Backend {
  struct Increment : runtime::Pipeline {
    runtime::Artifact prepare(const runtime::Launch&) override { return {}; }
    void run(const runtime::Launch& launch) override {
      ++*reinterpret_cast<uint8_t*>(launch.buffers[0].data);
      launch.print("ran ");
    }
  };

  explicit StandIn(std::string_view name, bool isAble = true) : name_(name), isAble_(isAble) {}

  std::string_view name() const override { return name_; }
  runtime::DeviceStatus status() const override { return {true, "a stand-in"}; }
  std::unique_ptr<runtime::Pipeline> createPipeline(std::shared_ptr<const ir::Program>, size_t,
                                                    const runtime::CompileOptions&) const override {
    if (!isAble_) throw Error(Failure::Unsupported, Diagnostic{.message = "it has no f64"});
    return std::make_unique<Increment>();
  }

  std::string_view name_;
  bool isAble_;
};

class Routing : public testing::Test {
 protected:
  void SetUp() override {
    usualCache = runtime::Cache::defaultDirectory();
    setenv("REWARP_CACHE_DIR", cache.path().c_str(), 1);
  }
  void TearDown() override { setenv("REWARP_CACHE_DIR", usualCache.c_str(), 1); }

  Router among(const std::vector<const runtime::Backend*>& backends) const { return {backends, program, 0, {}}; }

  std::string choose(const std::vector<const runtime::Backend*>& backends, uint64_t bytes) {
    Router router = among(backends);
    const Router::Choice& choice = router.choose(bytes, [&](const Router::Choice& timed) {
      ++measurements;
      return runtime::Seconds(timed.backend == &near ? 1e-6 * bytes : 1e-3);
    });
    return std::string(choice.backend->name()) + ": " + choice.reason;
  }

  const TemporaryDirectory cache;
  std::filesystem::path usualCache;
  const std::shared_ptr<const ir::Program> program = std::make_shared<ir::Program>(ir::parse("kernel k() {}"));
  const StandIn near{"near"}, far{"far"}, weak{"weak", false}, interpreter{"reference"};
  int measurements = 0;
};

TEST_F(Routing, TakesTheFastestForEachSizeAndKeepsTheTimes) {
  EXPECT_EQ(choose({&near, &far, &interpreter}, 100),
            "near: the fastest for inputs of this size (near 0.1 ms measured now, far 1 ms measured now)");
  EXPECT_EQ(choose({&near, &weak, &far}, 5000),
            "far: the fastest for inputs of this size (near 5 ms measured now, far 1 ms measured now); "
            "not weak: it has no f64");
  EXPECT_EQ(choose({&near, &far}, 120),
            "near: the fastest for inputs of this size (near 0.1 ms measured earlier, far 1 ms measured earlier)");
  EXPECT_EQ(measurements, 4);
}

TEST_F(Routing, TimesNothingWithoutAChoice) {
  EXPECT_EQ(choose({&interpreter, &far}, 1), "far: the only back end that can run it, the interpreter aside");
  EXPECT_EQ(choose({&weak, &interpreter}, 1), "reference: only the interpreter can run it; not weak: it has no f64");
  EXPECT_THROW(among({&weak}), Error);
  EXPECT_EQ(measurements, 0);
}

TEST_F(Routing, MeasuringLeavesNoTrace) {
  std::byte data{};
  const runtime::Buffer buffer{"data", &data, 1};
  std::string printed;
  Router router = among({&near, &far});
  router.run({.buffers = {&buffer, 1}, .print = [&](std::string_view text) { printed += text; }});
  EXPECT_TRUE(router.latest().reason.starts_with("the fastest"));
  EXPECT_EQ(data, std::byte{1});
  EXPECT_EQ(printed, "ran ");
}

}  // namespace
}  // namespace rewarp::registry
