#include "backend/cpu/lower/interchange_strided_loops.h"
#include "backend/cpu/lower/lower.h"
#include "backend/cpu/lower/merge_blocks.h"
#include "backend/cpu/lower/prefetch_ahead.h"
#include "backend/cpu/lower/separate_prefetches.h"
#include "backend/cpu/lower/split_inductions.h"
#include "backend/cpu/lower/split_rows.h"
#include "ir/walk.h"
#include "tidied_pass_file.h"

namespace rewarp::cpu {
namespace {

using ir::Kernel;

constexpr uint32_t kThreads = 128;

void checkFile(const std::string& name, const std::function<void(Kernel&)>& pass) {
  testing::checkTidiedPassFile("backend/cpu/lower/" + name, kThreads, pass);
}

TEST(Lowering, MergeBlocks) {
  checkFile("merge_blocks", [](Kernel& kernel) { mergeBlocks(kernel, 32, 4); });
}
TEST(Lowering, SplitInductions) { checkFile("split_inductions", splitInductions); }
TEST(Lowering, InterchangeStridedLoops) {
  checkFile("interchange_strided_loops", [](Kernel& kernel) { interchangeStridedLoops(kernel, kThreads); });
}
TEST(Lowering, PrefetchAhead) {
  checkFile("prefetch_ahead", [](Kernel& kernel) { prefetchAhead(kernel, kThreads); });
}
TEST(Lowering, SeparatePrefetches) {
  checkFile("separate_prefetches", [](Kernel& kernel) { separatePrefetches(kernel, kThreads, Machine{}); });
}
TEST(Lowering, SplitRows) {
  checkFile("split_rows", [](Kernel& kernel) { splitRows(kernel, kThreads, Machine{}); });
}

ir::Program kernelWith(const std::string& body) {
  return ir::parse("kernel k(%p: ptr, %n: i32) { %t = thread_id x %c = ult %t, %n " + body + " }");
}

/// Only the resumable form has a loop that these kernels do not.
bool becomesResumable(const std::string& body) {
  ir::Program program = kernelWith(body);
  Kernel& kernel = program.kernels[0];
  lower(kernel, {.block = {kThreads}});
  EXPECT_TRUE(ir::verify(program).empty());
  return ir::anyOp(kernel, kernel.body, [](const ir::Op& op) { return op.opcode == ir::Opcode::Loop; });
}

TEST(Lowering, KeepsTheResumableFormForKernelsThatNeedIt) {
  EXPECT_FALSE(becomesResumable("if %c { barrier store %p, %t }"));
  EXPECT_TRUE(becomesResumable("if %c { barrier } store %p, %t"));
  EXPECT_FALSE(becomesResumable("if %c { sync_warp i32 -1 } store %p, %t"));
  EXPECT_TRUE(becomesResumable("if %c { store %p, %t sync_warp i32 -1 } else { sync_warp i32 -1 store %p, %n }"));
  EXPECT_FALSE(becomesResumable("%half = lshr %t, i32 6 named_barrier %half, i32 64 grid_barrier store %p, %t"));
  EXPECT_TRUE(becomesResumable("if %c { named_arrive i32 1, i32 128 } else { named_barrier i32 1, i32 128 }"));
}

}  // namespace
}  // namespace rewarp::cpu
