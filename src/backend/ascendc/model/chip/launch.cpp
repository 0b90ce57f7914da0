// Runs a launch's blocks one after another. Those that may meet at SyncAll each get a stack, and take turns.
#include <ucontext.h>

#include <array>
#include <memory>
#include <vector>

#include "backend/ascendc/model/chip/host.h"
#include "backend/ascendc/model/chip/sharing.h"
#include "backend/ascendc/model/chip/trap.h"

// The linker marks the bounds of each section that model/language.h names, if any kernel is in it.
#define DECLARE_BOUNDS(name, section)                                              \
  extern const char name##Start __asm__("__start_" section) __attribute__((weak)); \
  extern const char name##Stop __asm__("__stop_" section) __attribute__((weak));
DECLARE_BOUNDS(vector, "ascend_vector")
DECLARE_BOUNDS(cube, "ascend_cube")
DECLARE_BOUNDS(mix01, "ascend_mix_0_1")
DECLARE_BOUNDS(mix10, "ascend_mix_1_0")
DECLARE_BOUNDS(mix11, "ascend_mix_1_1")
DECLARE_BOUNDS(mix12, "ascend_mix_1_2")

namespace ascend_model {
namespace {

constexpr int64_t kMostBlocks = 65535;
constexpr size_t kStackBytes = 1 << 20;

struct Section {
  const char* start;
  const char* stop;
  KernelKind kind;
  /// How many cores run each block's code.
  int64_t ratio;
  bool takesCubeCore;
};

struct Fiber {
  ucontext_t context{};
  std::unique_ptr<char[]> stack{new char[kStackBytes]};
  bool isDone = false;
};

struct Running {
  const Kernel* kernel = nullptr;
  Section section{};
  int64_t blocks = 0;
  std::vector<Fiber> fibers;
  ucontext_t scheduler{};
};

Running& running() {
  static Running launch;
  return launch;
}

Section sectionOf(const Kernel& kernel) {
  const Section sections[] = {
      {&vectorStart, &vectorStop, KernelKind::Vector, 1, false},
      {&cubeStart, &cubeStop, KernelKind::Cube, 1, true},
      {&mix01Start, &mix01Stop, KernelKind::VectorsInStep, 1, false},
      {&mix10Start, &mix10Stop, KernelKind::Cube, 1, true},
      {&mix11Start, &mix11Stop, KernelKind::Mixed, 1, true},
      {&mix12Start, &mix12Stop, KernelKind::Mixed, 2, true},
  };
  const auto address = reinterpret_cast<uintptr_t>(kernel.address);
  for (const Section& section : sections) {
    if (address >= reinterpret_cast<uintptr_t>(section.start) && address < reinterpret_cast<uintptr_t>(section.stop)) {
      return section;
    }
  }
  fail("kernel_kind", "the kernel is not marked __vector__, __cube__ or __mix__");
}

void switchTo(int64_t index, int64_t block) {
  static std::array<std::unique_ptr<Core>, kMostVectorCores> cores;
  if (!cores[index]) cores[index] = std::make_unique<Core>(index);
  runningCore() = cores[index].get();
  runningCore()->kind = running().section.kind;
  runningCore()->block = context().block = block;
}

void runBlock() {
  (*running().kernel)();
  Core& core = enter({"the end of the kernel"});
  if (core.layout.pipe != nullptr) closePipe(context().site, false);
  if (core.atomicAdd) fail("atomic_left_on", "the next kernel's copies would add too; call DisableDmaAtomic");
  if (core.unfinishedProducts != 0) fail("matmul_misuse", "a Matmul object has had no End");
  core.pipes.finish();
  core.products = 0;
}

void runFiber() {
  runBlock();
  running().fibers[runningCore()->block].isDone = true;
}

void runInStep(int64_t count) {
  Running& launch = running();
  launch.fibers = std::vector<Fiber>(count);
  for (Fiber& fiber : launch.fibers) {
    getcontext(&fiber.context);
    fiber.context.uc_stack.ss_sp = fiber.stack.get();
    fiber.context.uc_stack.ss_size = kStackBytes;
    fiber.context.uc_link = &launch.scheduler;
    makecontext(&fiber.context, runFiber, 0);
  }
  for (int64_t done = 0; done == 0; sharing::meet()) {
    for (int64_t block = 0; block < count; ++block) {
      switchTo(block, block);
      swapcontext(&launch.scheduler, &launch.fibers[block].context);
      done += launch.fibers[block].isDone ? 1 : 0;
    }
    if (done != 0 && done != count) {
      trap("deadlock", "%ld blocks wait at SyncAll, and the other %ld have ended", count - done, done);
    }
  }
  launch.fibers.clear();
}

}  // namespace

void run(const Blocks& blocks, const Kernel& kernel) {
  context().site = {"the launch"};
  requireStream(blocks.stream);
  requireRange("the number of blocks", blocks.count, 1, kMostBlocks);
  if (blocks.dynamicBytes != 0) fail("not_modelled", "the model has no dynamic Unified Buffer outside SIMT code");
  Running& launch = running();
  launch.kernel = &kernel;
  launch.section = sectionOf(kernel);
  launch.blocks = blocks.count;
  sharing::startLaunch(blocks.stream);

  const Section& section = launch.section;
  const bool mayMeet = section.kind == KernelKind::VectorsInStep || section.kind == KernelKind::Mixed;
  if (mayMeet && blocks.count <= (section.takesCubeCore ? cubeCores() : vectorCores())) {
    runInStep(blocks.count * section.ratio);
  } else {
    for (int64_t block = 0; block < blocks.count * section.ratio; ++block) {
      switchTo(0, block);
      runBlock();
    }
  }
  runningCore() = nullptr;
  context().block = -1;
}

int64_t blockIndex() { return enter({"GetBlockIdx"}).block; }

int64_t blockCount() {
  enter({"GetBlockNum"});
  return running().blocks;
}

int64_t taskRatio() {
  enter({"GetTaskRatio"});
  return running().section.ratio;
}

void syncAll(const Site& site, bool onlyVectorCores) {
  Core& core = enter(site);
  Running& launch = running();
  if (core.kind == KernelKind::Vector) fail("kernel_kind", "a vector kernel that calls this must be __mix__(0, 1)");
  if (core.kind == KernelKind::Cube || (core.kind == KernelKind::Mixed && !onlyVectorCores)) {
    fail("not_modelled", "only the model's vector cores can meet");
  }
  if (!onlyVectorCores) fail("deadlock", "it waits for cube cores, and the kernel has none");
  if (launch.fibers.empty()) fail("deadlock", "%ld blocks are more than the chip runs at once", launch.blocks);
  core.pipes.barrier(PIPE_ALL);
  swapcontext(&launch.fibers[core.block].context, &launch.scheduler);
}

}  // namespace ascend_model
