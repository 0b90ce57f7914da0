#include "backend/cpu/lower/interchange_strided_loops.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "analysis/jumps.h"
#include "analysis/ranges.h"
#include "analysis/uniformity.h"
#include "ir/builder.h"
#include "ir/rewrite.h"
#include "ir/walk.h"
#include "ir/warp.h"

namespace rewarp::cpu {
namespace {

using ir::Opcode;
using ir::Value;

/// Each value that a thread carries costs a load and a store in every iteration.
constexpr size_t kMostCarriedValues = 4;
constexpr uint64_t kMostSpread = 1 << 20;

/// A loop's condition: `extension(sum of terms + something in [0, spread]) < limit`.
struct Guard {
  ir::OpId op;
  std::vector<std::pair<Value, uint64_t>> terms;  ///< Each with its factor.
  uint64_t spread = 0;
  std::optional<Opcode> extension;
  Value limit;
  bool isSigned = false;
};

class Interchanger {
 public:
  Interchanger(ir::Kernel& kernel, uint32_t threads)
      : kernel_(kernel), threads_(threads), uniformity_(kernel), ranges_(kernel, Dim3{threads}) {}

  void visit(ir::Region& region) {
    for (const ir::OpId id : std::exchange(region.ops, {})) {
      ir::Builder b(kernel_, region.ops, kernel_[id].location);
      if (!uniformity_.diverges(id)) {
        for (ir::Region& nested : kernel_[id].regions) visit(nested);
      } else if (kernel_[id].opcode == Opcode::Loop) {
        const std::optional<Guard> guard = findGuard(id);
        if (guard && isMovable(id, guard->op) && pays(id)) peel(b, id, *guard);
      }
      b.append(id);
    }
  }

 private:
  std::optional<Guard> findGuard(ir::OpId loop) const {
    const std::vector<ir::OpId>& body = kernel_[loop].regions[0].ops;
    Guard guard{*std::ranges::find_if(
        body, [&](ir::OpId id) { return !kernel_[id].has(ir::Pure) && kernel_[id].opcode != Opcode::Load; })};
    const ir::Op& branch = kernel_[guard.op];
    if (branch.opcode != Opcode::If || !branch.results.empty()) return std::nullopt;
    const auto onlyLeaves = [&](size_t arm, ir::OpId construct) {
      const ir::Op& first = kernel_[branch.regions[arm].ops.front()];
      return first.opcode == Opcode::Break && first.target == construct;
    };
    const size_t stays = onlyLeaves(0, guard.op) ? 0 : 1;
    const ir::Op* compare = kernel_.definition(branch.operands[0]);
    if (!onlyLeaves(stays, guard.op) || compare == nullptr) return std::nullopt;
    if (compare->opcode < Opcode::SLt || compare->opcode > Opcode::ULe) return std::nullopt;

    guard.isSigned = compare->opcode == Opcode::SLt || compare->opcode == Opcode::SLe;
    guard.limit = compare->operands[1 - stays];
    Value index = compare->operands[stays];
    if (const ir::Op* op = kernel_.definition(index);
        op && (op->opcode == Opcode::SExt || op->opcode == Opcode::ZExt)) {
      guard.extension = op->opcode;
      index = op->operands[0];
    }
    if (uniformity_.varies(guard.limit) || !addTerms(index, 1, guard) || guard.terms.empty()) return std::nullopt;
    return guard;
  }

  bool addTerms(Value value, uint64_t factor, Guard& guard) const {
    if (!uniformity_.varies(value)) {
      guard.terms.emplace_back(value, factor);
      return true;
    }
    if (const uint64_t high = ranges_.of(value).high; high < kMostSpread) {
      guard.spread += high * factor;
      return guard.spread < kMostSpread;
    }
    const ir::Op* op = kernel_.definition(value);
    if (op == nullptr || op->operands.size() != 2) return false;
    if (op->opcode == Opcode::Add)
      return addTerms(op->operands[0], factor, guard) && addTerms(op->operands[1], factor, guard);
    const uint64_t by = std::min(kernel_.constant(op->operands[1]).value_or(kMostSpread), kMostSpread);
    factor *= op->opcode == Opcode::Mul   ? by
              : op->opcode == Opcode::Shl ? uint64_t{1} << std::min<uint64_t>(by, 32)
                                          : kMostSpread;
    return factor < kMostSpread && addTerms(op->operands[0], factor, guard);
  }

  /// The guard is the only way out, the last op the only way round, and no thread's order in the loop is visible.
  bool isMovable(ir::OpId loop, ir::OpId guard) const {
    const ir::Region& body = kernel_[loop].regions[0];
    const ir::Op& last = kernel_[body.ops.back()];
    if (last.opcode != Opcode::Continue || last.target != loop) return false;
    return std::all_of(body.ops.begin(), body.ops.end() - 1, [&](ir::OpId id) {
      return id == guard || (!analysis::escapes(kernel_, id) && !ir::anyOp(kernel_, id, [](const ir::Op& op) {
               return op.has(ir::WarpWide | ir::BlockWide) || op.access.isVolatile;
             }));
    });
  }

  bool pays(ir::OpId loop) const {
    const ir::Region& body = kernel_[loop].regions[0];
    const auto carried = std::ranges::count_if(body.parameters, [&](Value value) { return uniformity_.varies(value); });
    const bool strides = std::ranges::any_of(kernel_[body.ops.back()].operands, [&](Value next) {
      const ir::Op* sum = kernel_.definition(next, Opcode::Add);
      return sum != nullptr && !uniformity_.varies(next) && ranges_.of(sum->operands[1]).high >= threads_;
    });
    return strides && std::cmp_less_equal(carried, kMostCarriedValues) &&
           ir::anyOpHas(kernel_, body, ir::Reads | ir::Writes) &&
           !ir::anyOp(kernel_, body, [](const ir::Op& op) { return op.opcode == Opcode::Loop; });
  }

  /// `first < limit` and `spread < limit - first` also show that no thread's index wraps.
  Value holdsForAll(ir::Builder& b, const Guard& guard, const ir::Cloner& copies) const {
    Value first = b.constant(kernel_.typeOf(guard.terms[0].first), 0);
    for (const auto& [term, factor] : guard.terms)
      first = b.emit(Opcode::Add, {first, b.withConstant(Opcode::Mul, copies[term], factor)});
    Value limit = copies[guard.limit];
    if (guard.extension) {
      const uint64_t highest = ir::allOnes(kernel_.typeOf(first)) >> (guard.extension == Opcode::SExt ? 1 : 0);
      limit = b.withConstant(guard.isSigned ? Opcode::SMin : Opcode::UMin, limit, highest);
      first = b.emit(*guard.extension, kernel_.typeOf(limit), {first});
    }
    const Value spread = b.constant(kernel_.typeOf(limit), std::min(guard.spread, ir::allOnes(kernel_.typeOf(limit))));
    return b.emit(Opcode::And, {b.emit(guard.isSigned ? Opcode::SLt : Opcode::ULt, {first, limit}),
                                b.emit(Opcode::ULt, {spread, b.emit(Opcode::Sub, {limit, first})})});
  }

  void peel(ir::Builder& b, ir::OpId id, const Guard& guard) {
    ir::Op& loop = kernel_[id];
    const ir::OpId outer = b.loop(loop.operands, ir::typesOf(kernel_, loop.operands));
    const std::vector<Value>& parameters = kernel_[outer].regions[0].parameters;
    ir::Cloner copies{.targets = {{id, outer}}};
    for (size_t i = 0; i < parameters.size(); ++i) copies.values[loop.regions[0].parameters[i]] = parameters[i];

    ir::Builder body = b.inside(outer);
    for (const ir::OpId op : loop.regions[0].ops) {
      if (op != guard.op) {
        copies.clone(body, op);
        continue;
      }
      const ir::OpId branch = body.ifElse(holdsForAll(body, guard, copies));
      body.inside(branch, 0).breakFrom(branch);
      body.inside(branch, 1).breakFrom(outer, parameters);
      body.emit(Opcode::Barrier);
    }
    loop.operands = kernel_[outer].results;
  }

  ir::Kernel& kernel_;
  const uint32_t threads_;
  const analysis::Uniformity uniformity_;
  const analysis::Ranges ranges_;
};

}  // namespace

void interchangeStridedLoops(ir::Kernel& kernel, uint32_t threads) {
  if (threads > ir::kWarpSize) Interchanger(kernel, threads).visit(kernel.body);
}

}  // namespace rewarp::cpu
