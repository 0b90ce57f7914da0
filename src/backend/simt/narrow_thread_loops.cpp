#include "backend/simt/narrow_thread_loops.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "ir/builder.h"
#include "ir/memory.h"
#include "ir/walk.h"

namespace rewarp::simt {
namespace {

using ir::Opcode;
using ir::Value;

/// The threads below `limit`, or up to it, take one arm of a branch.
struct Bound {
  Value limit;
  bool inclusive;
  bool isSigned;
  size_t arm;
};

std::optional<Bound> boundOf(const ir::Kernel& kernel, Value condition) {
  const ir::Op* compare = kernel.definition(condition);
  if (compare == nullptr || compare->opcode < Opcode::Eq || compare->opcode > Opcode::ULe) return std::nullopt;
  const bool threadFirst = kernel.definition(compare->operands[0], Opcode::ThreadId) != nullptr;
  if (!threadFirst && kernel.definition(compare->operands[1], Opcode::ThreadId) == nullptr) return std::nullopt;
  const Value limit = compare->operands[threadFirst ? 1 : 0];
  if (compare->opcode == Opcode::Eq || compare->opcode == Opcode::Ne) {
    if (kernel.constant(limit) != 0) return std::nullopt;
    return Bound{limit, true, false, compare->opcode == Opcode::Eq ? 0U : 1U};
  }
  const bool orEqual = compare->opcode == Opcode::SLe || compare->opcode == Opcode::ULe;
  const bool isSigned = compare->opcode == Opcode::SLt || compare->opcode == Opcode::SLe;
  return Bound{limit, orEqual == threadFirst, isSigned, threadFirst ? 0U : 1U};
}

/// A region's one op with an effect, if that is an `if` without results.
ir::OpId soleBranch(const ir::Kernel& kernel, const ir::Region& region) {
  const auto hasEffect = [&](ir::OpId id) {
    const ir::Op& op = kernel[id];
    return !op.has(ir::Pure | ir::Terminator) && (op.opcode != Opcode::Load || !ir::isPlainAccess(op));
  };
  if (std::ranges::count_if(region.ops, hasEffect) != 1) return {};
  const ir::OpId id = *std::ranges::find_if(region.ops, hasEffect);
  return kernel[id].opcode == Opcode::If && kernel[id].results.empty() ? id : ir::OpId{};
}

/// `body` has all of the loop's effects. It may be nested, as under the test for threads that have exited.
bool narrow(ir::Builder& b, ir::Op& loop, ir::Region& body) {
  ir::Kernel& kernel = b.kernel();
  const ir::OpId id = soleBranch(kernel, body);
  if (!id) return false;
  ir::Op& branch = kernel[id];
  const auto isIdle = [&](size_t arm) { return branch.regions[arm].ops.size() == 1; };
  const std::optional<Bound> bound = boundOf(kernel, branch.operands[0]);
  if (!bound) return isIdle(1) && narrow(b, loop, branch.regions[0]);
  if (!isIdle(1 - bound->arm)) return false;

  Value limit = bound->limit;
  if (const std::optional<uint64_t> bits = kernel.constant(limit)) limit = b.constant(ir::Type::I32, *bits);
  bool isInside = false;
  ir::walk(kernel, loop.regions[0], [&](ir::OpId op) { isInside |= op == kernel[limit].owner; });
  if (isInside) return false;
  limit = b.emit(bound->isSigned ? Opcode::SMin : Opcode::UMin, {limit, loop.operands[0]});
  limit = b.withConstant(Opcode::SMax, b.withConstant(Opcode::Add, limit, bound->inclusive ? 1 : 0), 0);
  loop.operands[0] = b.emit(Opcode::UMin, {limit, loop.operands[0]});

  const ir::OpId end = kernel[body.ops.back()].target;
  body.ops.erase(std::ranges::find(body.ops, id), body.ops.end());
  for (const ir::OpId op : branch.regions[bound->arm].ops) body.ops.push_back(op);
  ir::walk(kernel, body, [&](ir::OpId op) {
    if (kernel[op].target == id) kernel[op].target = end;
  });
  return true;
}

}  // namespace

void narrowThreadLoops(ir::Kernel& kernel) {
  ir::walkRegions(kernel, kernel.body, [&](ir::Region& region) {
    for (const ir::OpId id : std::exchange(region.ops, {})) {
      ir::Builder b(kernel, region.ops, kernel[id].location);
      for (bool again = kernel[id].opcode == Opcode::Threads; again;)
        again = narrow(b, kernel[id], kernel[id].regions[0]);
      b.append(id);
    }
  });
}

}  // namespace rewarp::simt
