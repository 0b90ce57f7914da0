#include "backend/cpu/codegen/thread_loop_plan.h"

#include <fmt/core.h>

#include "backend/cpu/lower/choose_gang.h"
#include "ir/walk.h"

namespace rewarp::cpu {
namespace {

using ir::OpId;

constexpr uint32_t kUnrolled = 4;
/// In ops, those that form addresses included.
constexpr size_t kLongestUnrolled = 20;

bool isWorthUnrolling(const Function& f, const ir::Op& loop) {
  const ir::Region& body = loop.regions[0];
  return f.ranges.of(loop.operands[0]).trailingZeros >= llvm::Log2_32(kUnrolled) &&
         body.ops.size() <= kLongestUnrolled && !ir::anyOpHas(f.kernel, body, ir::Construct);
}

Gang chooseAndExplain(Function& f, OpId loop) {
  const auto [gang, reason, overflows, causes, isSinglePass] =
      chooseGang(f.kernel, f.kernel[loop], f.machine, f.ranges, f.provenance, f.followsSinglePass);
  f.followsSinglePass = isSinglePass;
  f.overflowsRegisters |= overflows;
  for (const ir::Location cause : causes)
    f.remark(cause, "left scalar, as vector code would take its lanes one by one");
  ir::Location first;
  ir::walk(f.kernel, f.kernel[loop].regions[0], [&](OpId id) {
    if (first.line == 0 && f.kernel[id].has(ir::Reads | ir::Writes | ir::WarpWide | ir::Construct))
      first = f.kernel[id].location;
  });
  const std::string how = gang.threads == 1 ? "scalar code"
                                            : fmt::format("{} threads at once, as {} x {}-lane vectors", gang.threads,
                                                          gang.vectors(), gang.lanes);
  f.remark(first, fmt::format("from here: {}{}{}", how, reason.empty() ? "" : ", as ", reason));
  return gang;
}

}  // namespace

ThreadLoopPlan::ThreadLoopPlan(Function& f, OpId loop)
    : loop(loop),
      shapes(f.kernel, f.kernel[loop].regions[0], chooseAndExplain(f, loop), f.ranges, f.variant.huge),
      copies(shapes.gang().threads == 1 && isWorthUnrolling(f, f.kernel[loop]) ? kUnrolled : 1) {}

}  // namespace rewarp::cpu
