#include "backend/cpu/schedule.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <bit>
#include <cfenv>
#include <latch>
#include <limits>
#include <map>
#include <thread>

#include "backend/cpu/host.h"
#include "ir/text.h"
#include "support/files.h"

namespace rewarp::cpu {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using testing::ThrowsMessage;

/// A run of blocks, as compiled code sees it.
struct Call {
  const abi::Context* context;
  uint64_t first;
  uint64_t count;
  std::byte* scratch;

  bool backoff() const { return context->backoff(context); }
};

/// Launches a C++ function in the place of compiled code.
struct Grid {
  uint32_t blocks = 1;
  abi::KernelInfo info{};
  ResidencyLimits limits{.patience = 1ms};
  std::function<void(std::string_view)> print;

  void run(WorkerPool& pool, const std::function<void(const Call&)>& body) const {
    const auto entry = [](const abi::Context* context, uint64_t first, uint64_t count, std::byte* scratch) {
      (*static_cast<const std::function<void(const Call&)>*>(context->arguments[0]))({context, first, count, scratch});
    };
    const ir::Program program = ir::parse(R"(file "k.cu" kernel k() at 0:1 {})");
    const void* const arguments[] = {&body};
    const runtime::Launch launch{.grid = {blocks}, .arguments = arguments, .print = print};
    const Code code{entry, info};
    Execution execution(code, program, program.kernels[0], launch, {});
    if (info.waits != 0) {
      runWaitingBlocks(execution, pool, limits);
    } else {
      runIndependentBlocks(execution, pool);
    }
    execution.throwIfFailed();
  }

  /// The length of each run, by its first block.
  std::map<uint64_t, uint64_t> runs(WorkerPool& pool) const {
    std::map<uint64_t, uint64_t> found;
    std::mutex mutex;
    run(pool, [&](const Call& call) {
      const std::scoped_lock lock(mutex);
      EXPECT_TRUE(found.emplace(call.first, call.count).second);
    });
    return found;
  }
};

/// Returns only if all the pool's threads are in `body` at once.
void onEveryThread(WorkerPool& pool, const std::function<void(const Call&)>& body) {
  std::latch all(pool.threads());
  Grid{.blocks = pool.threads()}.run(pool, [&](const Call& call) {
    all.arrive_and_wait();
    body(call);
  });
}

TEST(Schedule, RunsTileTheGridAndShrinkWithSeveralCallers) {
  WorkerPool pool(3);
  std::vector<std::jthread> callers;
  for (const uint32_t blocks : {1U, 2U, 7U, 1000U, 2147483647U}) {
    callers.emplace_back([&pool, blocks] {
      for (uint64_t cost = 0; cost < 3000; cost += 100) {
        uint64_t end = 0;
        uint64_t longest = blocks;
        for (const auto& [first, count] : Grid{blocks, {.blockCost = cost}}.runs(pool)) {
          EXPECT_EQ(first, std::exchange(end, first + count));
          EXPECT_LE(count, std::exchange(longest, count));
        }
        EXPECT_EQ(end, blocks);
      }
    });
  }
}

TEST(Schedule, ATinyGridIsOneRun) {
  WorkerPool pool(4);
  EXPECT_THAT((Grid{100, {.blockCost = 10}}.runs(pool)), ElementsAre(Pair(0, 100)));
  EXPECT_GT((Grid{100, {.blockCost = 10'000}}.runs(pool).size()), 4);
}

TEST(Schedule, EachThreadHasItsOwnScratchAndKeepsIt) {
  WorkerPool pool(3);
  std::mutex mutex;
  std::map<std::byte*, int> uses;
  for (int i = 0; i < 2; ++i) {
    onEveryThread(pool, [&](const Call& call) {
      EXPECT_EQ(reinterpret_cast<uintptr_t>(call.scratch) % abi::kScratchAlignment, 0);
      const std::scoped_lock lock(mutex);
      ++uses[call.scratch];
    });
  }
  EXPECT_THAT(uses, testing::AllOf(testing::SizeIs(3), testing::Each(Pair(testing::_, 2))));
}

TEST(Schedule, TheHostsFloatingPointModeIsSetAsideAndRestored) {
  femode_t original;
  fegetmode(&original);
  std::fesetround(FE_UPWARD);
#if defined(__x86_64__)
  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);  // Flush subnormal results and operands.
#endif
  WorkerPool pool(2);
  onEveryThread(pool, [](const Call&) {
    const volatile float least = std::numeric_limits<float>::denorm_min();
    EXPECT_EQ(std::bit_cast<uint32_t>(least * 2.25F), 2);
  });
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  fesetmode(&original);
}

TEST(Schedule, ATrapIsAFaultAtItsLineAndStopsTheGrid) {
  WorkerPool pool(1);
  int started = 0;
  try {
    Grid{1000, {.waits = 1}}.run(pool, [&](const Call& call) {
      ++started;
      call.context->trap(call.context, "i < n", 0, 12, 3);
      EXPECT_TRUE(call.backoff());
    });
    FAIL();
  } catch (const Error& error) {
    EXPECT_EQ(error.failure(), Failure::KernelFault);
    EXPECT_EQ(error.diagnostics()[0].code, "assertion_failed");
    EXPECT_EQ(error.diagnostics()[0].location, (SourceLocation{"k.cu", 12, 3}));
    EXPECT_THAT(error.what(), HasSubstr("i < n"));
  }
  EXPECT_EQ(started, 1);
}

TEST(Schedule, APrinterMayLaunchOrThrow) {
  WorkerPool pool(2);
  const Grid outer{.print = [&](std::string_view text) {
    Grid{}.run(pool, [](const Call& call) { *call.scratch = std::byte{2}; });
    throw std::runtime_error(std::string(text));
  }};
  const auto body = [](const Call& call) {
    const int value = 42;
    *call.scratch = std::byte{1};
    call.context->print(call.context, "got %d", reinterpret_cast<const std::byte*>(&value));
    EXPECT_EQ(*call.scratch, std::byte{1});
  };
  EXPECT_THAT([&] { outer.run(pool, body); }, ThrowsMessage<std::runtime_error>("got 42"));
}

/// Meets the other blocks three times.
void runGridBarriers(const Grid& grid, uint32_t threads) {
  WorkerPool pool(threads);
  std::atomic<uint32_t> arrived = 0;
  grid.run(pool, [&](const Call& call) {
    for (uint32_t round = 1; round <= 3; ++round) {
      ++arrived;
      while (arrived < round * grid.blocks) {
        if (call.backoff()) return;
      }
    }
  });
  EXPECT_EQ(arrived, 3 * grid.blocks);
}

TEST(Schedule, AGridBarrierGetsAllItsBlocksResident) {
  runGridBarriers({2, {.waits = 1}}, 1);
  runGridBarriers({150, {.waits = 1}}, 2);
}

TEST(Schedule, AGridBarrierTooLargeToBeResidentIsADeadlock) {
  const Grid grid{20, {.waits = 1}, {.blocks = 6, .patience = 1ms, .deadlock = 20ms}};
  EXPECT_THAT([&] { runGridBarriers(grid, 2); }, ThrowsMessage<Error>(HasSubstr("all 6 running blocks are waiting")));
}

TEST(Schedule, ALookBackScanNeedsNoExtraThreads) {
  WorkerPool pool(3);
  std::atomic<uint64_t> finished = 0;
  Grid{500, {.waits = 1}, {.blocks = 3}}.run(pool, [&](const Call& call) {
    while (finished != call.first) {
      if (call.backoff()) return;
    }
    ++finished;
  });
  EXPECT_EQ(finished, 500);
}

TEST(WorkerPoolDeathTest, TheChildOfAForkHasWorkers) {
  setenv("REWARP_THREADS", "3", 1);
  onEveryThread(WorkerPool::shared(), [](const Call&) {});
  const auto launchInChild = [] {
    alarm(60);
    std::atomic<int> threads = 0;
    onEveryThread(WorkerPool::shared(), [&](const Call&) { ++threads; });
    _exit(threads);
  };
  EXPECT_EXIT(launchInChild(), testing::ExitedWithCode(3), "");
  unsetenv("REWARP_THREADS");
}

TEST(Host, TheThreadCountMustBeACount) {
  for (const char* text : {"0", "-1", "two", "2x", "99999999999"}) {
    setenv("REWARP_THREADS", text, 1);
    EXPECT_THAT(usableThreads, ThrowsMessage<Error>(HasSubstr("REWARP_THREADS"))) << text;
  }
  unsetenv("REWARP_THREADS");
}

std::optional<uint32_t> limitWith(std::string_view memberships, const std::map<std::string, std::string>& groups) {
  const TemporaryDirectory root;
  const auto save = [](const std::filesystem::path& path, std::string_view text) {
    createDirectories(path.parent_path());
    writeFile(path, text);
  };
  save(root.path() / "proc/self/cgroup", memberships);
  for (const auto& [name, text] : groups) save(root.path() / "sys/fs/cgroup" / name, text);
  return cgroupCoreLimit(root.path());
}

TEST(Host, TheTightestControlGroupLimitsTheCores) {
  EXPECT_EQ(limitWith("0::/\n", {{"cpu.max", "max 100000\n"}}), std::nullopt);
  EXPECT_EQ(limitWith("0::/a/b\n", {{"a/cpu.max", "250000 100000\n"}, {"a/b/cpu.max", "800000 100000\n"}}), 3);
  EXPECT_EQ(limitWith("1:cpu:/\n", {{"cpu/cpu.cfs_quota_us", "-1\n"}, {"cpu/cpu.cfs_period_us", "100000\n"}}),
            std::nullopt);
  EXPECT_EQ(limitWith("5:pids:/\n4:cpu,cpuacct:/hidden\n",
                      {{"cpu,cpuacct/cpu.cfs_quota_us", "50000\n"}, {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"}}),
            1);
}

}  // namespace
}  // namespace rewarp::cpu
