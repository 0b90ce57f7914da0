// What several host threads may do at once. `make sanitize` runs it under the thread sanitizer.

#include <latch>
#include <thread>

#include "fixtures.h"
#include "rewarp/compiler.h"
#include "toy.h"

namespace rewarp::testing {
namespace {

using namespace std::chrono_literals;
using Floats = std::vector<float>;

constexpr int kThreads = 4;
constexpr int kRounds = 20;
constexpr int kCount = 4096;

void atOnce(const std::function<void(int thread)>& work) {
  std::latch ready(kThreads);
  std::vector<std::jthread> threads(kThreads);
  for (int i = 0; i < kThreads; ++i) {
    threads[i] = std::jthread([&, i] {
      ready.arrive_and_wait();
      work(i);
    });
  }
}

TEST(Threads, ShareOnePipelineInEachOfItsForms) {
  const Pipeline pipeline = *compile(saxpy(), "cpu");
  const Floats x(kCount, 1);
  const Policy policies[] = {{}, {.timeout = 10min}, {.block = Extent{64}, .persistent = Mode::Force}};
  atOnce([&](int thread) {
    Floats y(kCount, 0);
    for (int i = 0; i < kRounds; ++i) {
      EXPECT_EQ(errorOf(pipeline.dispatch({1.0F, x, y, kCount}, policies[(thread / 2 + i) % std::size(policies)])), "");
    }
    EXPECT_THAT(y, Each(kRounds));
  });
}

TEST(Threads, OptimiseCompileAndRouteOneProgram) {
  const Program program = saxpy();
  const Floats x(kCount, 1);
  atOnce([&](int) {
    EXPECT_EQ(errorOf(optimize(program, (*findBackend("cpu"))->capabilities())), "");
    Floats y(kCount, 0);
    for (const char* backend : {"cpu", "reference", "auto"}) {
      EXPECT_EQ(errorOf(compile(program, backend)->dispatch({1.0F, x, y, kCount})), "");
    }
    EXPECT_THAT(y, Each(3));
  });
}

TEST(Threads, StreamCallsThroughOnePipeline) {
  for (const std::shared_ptr<Backend>& backend : {*findBackend("cpu"), {std::make_shared<toy::Backend>()}}) {
    const Pipeline pipeline = *compile(saxpy(), backend);
    const Floats x(64, 1);
    atOnce([&](int) {
      std::vector<Floats> outputs(2, Floats(x.size(), 0));
      const Resident input(x);
      int supplied = 0;
      int reported = 0;
      const auto next = [&]() -> std::optional<Call> {
        if (supplied == kRounds) return std::nullopt;
        return Call{{1.0F, input, outputs[supplied++ / 2 % 2], x.size()}};
      };
      EXPECT_EQ(errorOf(pipeline.stream(next, [&](const Report&) { ++reported; })), "");
      EXPECT_EQ(reported, kRounds);
      EXPECT_THAT(outputs, Each(Each(kRounds / 2)));
    });
  }
}

}  // namespace
}  // namespace rewarp::testing
