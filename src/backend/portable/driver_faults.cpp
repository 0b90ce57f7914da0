#include "backend/portable/driver_faults.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <span>
#include <unordered_set>
#include <utility>

#include "analysis/jumps.h"
#include "analysis/provenance.h"
#include "analysis/uniformity.h"
#include "backend/portable/keep_in_step.h"
#include "backend/simt/patterns.h"
#include "ir/expand.h"

namespace rewarp::portable {

using namespace ir;
using enum Opcode;

namespace {

/// Any load counts, as the address of a word in a flat array does not show that the array is private.
analysis::Uniformity uniformityOf(const Kernel& kernel) {
  return analysis::Uniformity(kernel, kernel.body, [](const Op& op, const analysis::Uniformity& known) {
    return op.opcode == ThreadId || op.has(Reads | Writes) || known.anyOperandVaries(op);
  });
}

/// The same value, by way of a zero that a compiler cannot see: no grid or block is 65,536 tall.
Value hidden(Builder& b, Value value, Opcode source = GridDim) {
  const Type type = b.kernel().typeOf(value);
  const Value zero = b.withConstant(LShr, b.leaf(source, 1), 16);
  if (type == Type::I1) return b.emit(Xor, {value, b.withConstant(Ne, zero, 0)});
  if (type == Type::Ptr) return b.emit(PtrAdd, {value, simt::toBits(b, zero)});
  const Type word = sizeOf(type) == 8 ? Type::I64 : Type::I32;
  const Value wideZero = simt::toBits(b, zero, word);
  return simt::fromBits(b, b.emit(Xor, {simt::toBits(b, value, word), wideZero}), type);
}

std::span<const OpId> upToLastBarrier(const Kernel& kernel) {
  std::span<const OpId> ops = kernel.body.ops;
  while (!ops.empty() && !anyOpHas(kernel, ops.back(), BlockWide)) ops = ops.first(ops.size() - 1);
  return ops;
}

/// `leaves` is how many conditional jumps out of these ops are still allowed.
bool arePlain(const Kernel& kernel, std::span<const OpId> ops, bool isOutermost, size_t leaves) {
  const auto isBare = [&](const Region& arm) { return !anyOpHas(kernel, arm, Construct | Writes); };
  return std::ranges::all_of(ops, [&](OpId id) {
    const Op& op = kernel[id];
    if (!op.has(Construct)) return true;
    if (anyOpHas(kernel, id, BlockWide)) {
      return isOutermost && op.opcode == Loop && arePlain(kernel, op.regions[0].ops, false, 1);
    }
    return !analysis::escapes(kernel, id) ||
           (op.opcode == If && std::ranges::all_of(op.regions, isBare) && leaves-- != 0);
  });
}

}  // namespace

void detectCutLoops(Kernel& kernel, device::LogWriter& log) {
  OpId first;
  walk(kernel, kernel.body, [&](OpId id) {
    if (!first && kernel[id].opcode == Loop) first = id;
  });
  if (!first) return;
  gatherExits(kernel, 0);
  kernel.body.ops.pop_back();
  Builder b(kernel, kernel.body.ops, kernel[first].location.line != 0 ? kernel[first].location : kernel.location);

  // The driver can neither count the iterations nor tell the result from the test, so the loop stays.
  const Value extent = b.withConstant(Or, b.leaf(GridDim, 1), 1U << 31);
  const OpId loop = b.loop({extent, b.constant(Type::I32, 0)}, {{Type::I32}});
  Builder body = b.inside(loop);
  const Value rest = kernel[loop].regions[0].parameters[0];
  const Value turns = body.withConstant(Add, kernel[loop].regions[0].parameters[1], 1);
  const OpId done = body.ifElse(body.withConstant(Eq, rest, 0));
  body.inside(done, 0).breakFrom(loop, {turns});
  body.inside(done, 1).breakFrom(done);
  body.continueWith(loop, {body.withConstant(LShr, rest, 8), turns});

  simt::when(b, b.withConstant(Ne, kernel[loop].result(), 5), [&](Builder& then) {
    log.fail(then, Failure::Unsupported,
             {.code = "exceeds_limit",
              .message = fmt::format(
                  "a thread of `{}` needs more than the 65,535 loop iterations that Mesa's software driver allows",
                  kernel.name),
              .suggestedFix = "use smaller sizes, a GPU, or the opencl or cpu back end"});
  });
  b.emit(Exit);
}

void addIdleBreaks(Kernel& kernel) {
  std::vector<OpId> loops;
  walk(kernel, kernel.body, [&](OpId id) {
    if (kernel[id].opcode == Loop && anyOpHas(kernel, id, Reads | Writes)) loops.push_back(id);
  });
  for (const OpId loop : loops) {
    std::vector<OpId> start;
    Builder b(kernel, start, kernel[loop].location);
    // No grid is so tall. The driver would drop a test that an outer loop has made already.
    const OpId never = b.ifElse(b.withConstant(Eq, b.leaf(GridDim, 1), 0x10000 + loop.index));
    Builder then = b.inside(never, 0);
    std::vector<Value> zeros;
    for (const Value result : kernel[loop].results) zeros.push_back(then.constant(kernel.typeOf(result), 0));
    then.breakFrom(loop, std::move(zeros));
    b.inside(never, 1).breakFrom(never);
    std::vector<OpId>& body = kernel[loop].regions[0].ops;
    body.insert(body.begin(), start.begin(), start.end());
  }
}

void hideZeros(Kernel& kernel) {
  expandOps(kernel, [&](Builder& b, const Op& op) -> Value {
    if (op.opcode != Fma && (op.opcode < FAdd || op.opcode > FDiv)) return {};
    std::vector<Value> operands = op.operands;
    for (size_t i = 0; i < operands.size(); ++i) {
      const bool isZero = kernel.constant(operands[i]) == 0 || kernel.definition(operands[i], Undef) != nullptr;
      if (isZero || (op.opcode == FSub && i == 1 && operands[0] == operands[1])) operands[i] = hidden(b, operands[i]);
    }
    return operands == op.operands ? Value{} : b.emit(op.opcode, operands);
  });
}

void roundDoublesByFloor(Kernel& kernel) {
  expandOps(kernel, [&](Builder& b, const Op& op) -> Value {
    if ((op.opcode != FTrunc && op.opcode != Rint) || kernel.typeOf(op.result()) != Type::F64) return {};
    const Value x = op.operands[0];
    const Value below = b.emit(Floor, {x});
    const Value above = b.emit(Ceil, {x});
    if (op.opcode == FTrunc) return b.emit(Select, {b.emit(FLt, {x, b.real(Type::F64, 0)}), above, below});

    const Value half = b.real(Type::F64, 0.5);
    const Value fraction = b.emit(FSub, {x, below});
    const Value halved = b.emit(FMul, {below, half});
    const Value isOdd = b.emit(FLt, {b.emit(Floor, {halved}), halved});
    const Value goesUp = b.emit(Select, {isOdd, b.emit(FLe, {half, fraction}), b.emit(FLt, {half, fraction})});
    return b.emit(Select, {goesUp, above, below});
  });
}

bool accessesInterleave(Kernel& kernel) {
  const analysis::Provenance provenance(kernel);
  struct Run {
    Value latest;
    bool isBroken = false;  ///< By a later access that it may not pass.
  };
  bool found = false;
  walkRegions(kernel, kernel.body, [&](const Region& region) {
    std::map<std::pair<Opcode, std::vector<analysis::Object>>, Run> runs;
    for (const OpId id : region.ops) {
      const Op& op = kernel[id];
      if (op.opcode == Barrier) runs.clear();
      if (op.opcode != Load && op.opcode != Store) continue;
      Run& own = runs[{op.opcode, provenance.of(op.operands[0])}];
      found |= own.isBroken;
      own.latest = op.operands[0];
      for (auto& [kind, run] : runs) {
        const bool conflicts = &run != &own && (kind.first == Store || op.opcode == Store);
        run.isBroken |= conflicts && provenance.mayAlias(run.latest, own.latest);
      }
    }
  });
  return found;
}

bool barriersArePlain(const Kernel& kernel) {
  const std::span<const OpId> ops = upToLastBarrier(kernel);
  const auto repeatsBarriers = [&](OpId id) { return kernel[id].opcode == Loop && anyOpHas(kernel, id, BlockWide); };
  const auto loops = std::ranges::count_if(ops, repeatsBarriers);
  return loops <= 1 && arePlain(kernel, ops, true, loops == 0 ? ops.size() : 0);
}

void hideCarriedValues(Kernel& kernel) {
  std::unordered_set<OpId> withBarriers;
  walk(kernel, kernel.body, [&](OpId id) {
    if (kernel[id].has(Construct) && anyOpHas(kernel, id, BlockWide)) withBarriers.insert(id);
  });
  if (withBarriers.empty()) return;
  const analysis::Uniformity uniformity = uniformityOf(kernel);
  walkRegions(kernel, kernel.body, [&](Region& region) {
    const OpId jump = region.ops.back();
    if (!withBarriers.contains(kernel[jump].target)) return;
    region.ops.pop_back();
    Builder b(kernel, region.ops, kernel[jump].location);
    for (Value& operand : kernel[jump].operands) {
      if (uniformity.varies(operand)) operand = hidden(b, operand);
    }
    b.append(jump);
  });
}

void hideInnerCounters(Kernel& kernel) {
  if (!anyOpHas(kernel, kernel.body, BlockWide)) return;
  const analysis::Uniformity uniformity = uniformityOf(kernel);
  walkRegions(kernel, kernel.body, [&](Region& region) {
    for (const OpId id : std::exchange(region.ops, {})) {
      Builder b(kernel, region.ops, kernel[id].location);
      if (kernel[id].opcode == Loop && !anyOpHas(kernel, id, BlockWide)) {
        for (Value& first : kernel[id].operands) {
          if (!isFloat(kernel.typeOf(first)) && !uniformity.varies(first)) first = hidden(b, first, ThreadId);
        }
      }
      b.append(id);
    }
  });
}

void fenceEnd(Kernel& kernel) {
  const std::span<const OpId> ops = upToLastBarrier(kernel);
  const auto exits = [&](OpId id) { return analysis::escapes(kernel, id); };
  const auto branches = [&](OpId id) { return kernel[id].has(Construct); };
  if (std::ranges::none_of(ops, exits) ||
      std::ranges::none_of(std::span(kernel.body.ops).subspan(ops.size()), branches))
    return;
  gatherExits(kernel, ops.size());
  const OpId exit = kernel.body.ops.back();
  kernel.body.ops.pop_back();
  Builder b(kernel, kernel.body.ops, kernel[exit].location);
  b.emit(Barrier);
  b.append(exit);
}

void fenceBranches(Kernel& kernel) {
  walkRegions(kernel, kernel.body, [&](Region& region) {
    if (&region == &kernel.body || !anyOpHas(kernel, region, BlockWide)) return;
    bool hasBranched = false;
    for (const OpId id : std::exchange(region.ops, {})) {
      const bool mayLeave = kernel[id].has(Terminator) || analysis::jumpsOut(kernel, id);
      if (hasBranched && mayLeave) Builder(kernel, region.ops, kernel[id].location).emit(Barrier);
      hasBranched = !mayLeave && kernel[id].opcode != Barrier && (hasBranched || kernel[id].has(Construct));
      region.ops.push_back(id);
    }
  });
}

}  // namespace rewarp::portable
