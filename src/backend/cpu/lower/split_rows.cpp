#include "backend/cpu/lower/split_rows.h"

#include <algorithm>
#include <span>
#include <unordered_set>
#include <utility>

#include "analysis/jumps.h"
#include "backend/cpu/lower/gang_cost.h"
#include "backend/cpu/lower/lock_step.h"
#include "backend/cpu/lower/shapes.h"
#include "ir/rewrite.h"
#include "ir/walk.h"
#include "ir/warp.h"

namespace rewarp::cpu {
namespace {

using ir::Opcode;
using ir::OpId;
using ir::Value;

/// A warp then touches at most three rows.
constexpr uint64_t kNarrowestRow = 16;
constexpr double kPassesPerWarp = 1.5;

class RowSplitter {
 public:
  RowSplitter(ir::Kernel& kernel, uint32_t threads, const Machine& machine)
      : kernel_(kernel),
        block_{threads},
        ranges_(kernel, block_),
        provenance_(kernel),
        shapes_(kernel, kernel.body, {ir::kWarpSize, machine.lanes()}, ranges_, false) {}

  void visit(ir::Region& region) {
    if (split(region)) return;
    for (const OpId id : region.ops) {
      for (ir::Region& nested : kernel_[id].regions) visit(nested);
    }
  }

 private:
  bool dividesFlatIndex(const ir::Op& op) const {
    if (!isDivision(op.opcode) || !shapes_.isUniform(op.operands[1]) || shapes_.of(op.result()).isAffine())
      return false;
    const Shape index = shapes_.of(op.operands[0]);
    return index.kind == Shape::Kind::Linear && index.stride == 1 && index.span == ir::kWarpSize && index.exact &&
           ir::bitWidth(kernel_.typeOf(op.result())) >= 32 && ranges_.of(op.operands[1]).high >= kNarrowestRow;
  }

  /// `rest` has a region's ops from its first such division on, less the terminator and the pure ops that can go
  /// before.
  struct Parts {
    std::vector<OpId> before;
    ir::Region rest;
    std::vector<OpId> divisions;
  };

  std::optional<Parts> partition(const ir::Region& region) const {
    const auto first = std::ranges::find_if(region.ops, [&](OpId id) { return dividesFlatIndex(kernel_[id]); });
    if (first == region.ops.end()) return std::nullopt;
    Parts parts{.before = {region.ops.begin(), first}};
    std::unordered_set<Value> late;
    const auto isLate = [&](Value value) { return late.contains(value); };
    for (const OpId id : std::span(first, region.ops.end() - 1)) {
      const ir::Op& op = kernel_[id];
      const bool free = op.has(ir::Pure) && std::ranges::none_of(op.operands, isLate);
      const bool divides = free && dividesFlatIndex(op) && op.operands[0] == kernel_[*first].operands[0];
      if (divides) parts.divisions.push_back(id);
      (free && !divides ? parts.before : parts.rest.ops).push_back(id);
      if (!free || divides) late.insert(op.results.begin(), op.results.end());
    }
    const auto mustStay = [&](OpId id) {
      return analysis::escapes(kernel_, id) || ir::anyOpHas(kernel_, id, ir::BlockWide);
    };
    if (std::ranges::any_of(kernel_[region.ops.back()].operands, isLate) ||
        std::ranges::any_of(parts.rest.ops, mustStay)) {
      return std::nullopt;
    }
    return parts;
  }

  bool split(ir::Region& region) {
    const std::optional<Parts> parts = partition(region);
    if (!parts || needsLockStep(kernel_, parts->rest, provenance_)) return false;
    const ir::Op& first = kernel_[parts->divisions[0]];
    const Value index = first.operands[0];
    const ir::Type type = kernel_.typeOf(index);
    const std::vector<OpId> original = std::exchange(region.ops, parts->before);
    ir::Builder b(kernel_, region.ops, first.location);

    // The least divisor is the width of a row, and the others must count whole rows.
    Value width = first.operands[1];
    for (const OpId id : parts->divisions) {
      if (kernel_[id].operands[1] != width) width = b.emit(Opcode::SMin, {width, kernel_[id].operands[1]});
    }
    Value lane = b.withConstant(Opcode::And, b.leaf(Opcode::ThreadId, 0), ir::kWarpSize - 1);
    if (type != ir::Type::I32) lane = b.emit(Opcode::ZExt, type, {lane});
    const Value start = b.emit(Opcode::Sub, {index, lane});
    Value regular = b.emit(Opcode::And, {b.emit(Opcode::SLe, {b.constant(type, kNarrowestRow), width}),
                                         b.withConstant(Opcode::ULt, start, ir::allOnes(type) / 2 - ir::kWarpSize)});
    for (const OpId id : parts->divisions) {
      if (kernel_[id].operands[1] == width) continue;
      const Value excess = b.emit(Opcode::URem, {kernel_[id].operands[1], width});
      regular = b.emit(Opcode::And, {regular, b.withConstant(Opcode::Eq, excess, 0)});
    }

    const OpId choice = b.ifElse(regular);
    ir::Builder byRows = b.inside(choice, 0);
    const ir::Region& row = emitRowLoop(byRows, *parts, index, start, width);
    byRows.breakFrom(choice);
    kernel_[choice].regions[1] = parts->rest;
    b.inside(choice, 1).breakFrom(choice);
    b.append(original.back());
    if (pays(row, parts->rest)) return true;
    region.ops = original;
    return false;
  }

  /// It does not where the column goes through a clamp, say, and is gathered all the same.
  bool pays(const ir::Region& row, const ir::Region& general) const {
    const analysis::Ranges ranges(kernel_, block_);
    const Shapes shapes(kernel_, kernel_.body, shapes_.gang(), ranges, false);
    const GangCost cost = estimateCost(kernel_, row, shapes);
    return cost.gathers.empty() && kPassesPerWarp * cost.vector < estimateCost(kernel_, general, shapes).vector;
  }

  /// Returns the code for one row.
  const ir::Region& emitRowLoop(ir::Builder& b, const Parts& parts, Value index, Value start, Value width) {
    std::vector<Value> rowsIn;
    rowsIn.reserve(parts.divisions.size());
    for (const OpId id : parts.divisions) rowsIn.push_back(b.emit(Opcode::UDiv, {kernel_[id].operands[1], width}));
    const OpId loop = b.loop({b.emit(Opcode::UDiv, {start, width})});
    const Value row = kernel_[loop].regions[0].parameters[0];
    ir::Builder body = b.inside(loop);
    const Value column = body.emit(Opcode::Sub, {index, body.emit(Opcode::Mul, {row, width})});
    const OpId inRow = body.ifElse(body.emit(Opcode::ULt, {column, width}));
    body.inside(inRow, 1).breakFrom(inRow);
    body.continueWith(loop, {body.withConstant(Opcode::Add, row, 1)});

    ir::Builder work = body.inside(inRow, 0);
    ir::Cloner copies;
    for (size_t i = 0; i < parts.divisions.size(); ++i) {
      const ir::Op& op = kernel_[parts.divisions[i]];
      const Value quotient = op.operands[1] == width ? row : work.emit(Opcode::UDiv, {row, rowsIn[i]});
      const bool remainder = op.opcode == Opcode::SRem || op.opcode == Opcode::URem;
      copies.values[op.result()] =
          remainder ? work.emit(Opcode::Sub, {index, work.emit(Opcode::Mul, {quotient, op.operands[1]})}) : quotient;
    }
    for (const OpId id : parts.rest.ops) {
      if (std::ranges::count(parts.divisions, id) == 0) copies.clone(work, id);
    }
    work.breakFrom(loop);
    return kernel_[inRow].regions[0];
  }

  ir::Kernel& kernel_;
  const Dim3 block_;
  const analysis::Ranges ranges_;
  const analysis::Provenance provenance_;
  const Shapes shapes_;
};

}  // namespace

void splitRows(ir::Kernel& kernel, uint32_t threads, const Machine& machine) {
  RowSplitter(kernel, threads, machine).visit(kernel.body);
}

}  // namespace rewarp::cpu
