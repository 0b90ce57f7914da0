#include "backend/cpu/lower/split_rows.h"

#include <algorithm>
#include <span>
#include <unordered_set>
#include <utility>

#include "analysis/jumps.h"
#include "analysis/uniformity.h"
#include "backend/cpu/lower/gang.h"
#include "backend/cpu/lower/gang_cost.h"
#include "backend/cpu/lower/lock_step.h"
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
        uniformity_(kernel),
        shapes_(kernel, kernel.body, {ir::kWarpSize, machine.lanes()}, ranges_, false) {}

  void visit(ir::Region& region) {
    if (const std::optional<Parts> parts = partition(region)) {
      const bool hasBarrier = ir::anyOpHas(kernel_, parts->rest, ir::BlockWide);
      if (hasBarrier ? splitOffOneRow(region, *parts) : splitIntoRows(region, *parts)) return;
    }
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
    Value index;
    bool feedsTerminator = false;
  };

  std::optional<Parts> partition(const ir::Region& region) const {
    const auto first = std::ranges::find_if(region.ops, [&](OpId id) { return dividesFlatIndex(kernel_[id]); });
    if (first == region.ops.end()) return std::nullopt;
    Parts parts{.before = {region.ops.begin(), first}, .index = kernel_[*first].operands[0]};
    std::unordered_set<Value> late;
    const auto isLate = [&](Value value) { return late.contains(value); };
    for (const OpId id : std::span(first, region.ops.end() - 1)) {
      const ir::Op& op = kernel_[id];
      const bool free = op.has(ir::Pure) && std::ranges::none_of(op.operands, isLate);
      const bool divides = free && dividesFlatIndex(op) && op.operands[0] == parts.index;
      if (divides) parts.divisions.push_back(id);
      (free && !divides ? parts.before : parts.rest.ops).push_back(id);
      if (!free || divides) late.insert(op.results.begin(), op.results.end());
    }
    parts.feedsTerminator = std::ranges::any_of(kernel_[region.ops.back()].operands, isLate);
    return parts;
  }

  bool splitIntoRows(ir::Region& region, const Parts& parts) {
    const auto escapes = [&](OpId id) { return analysis::escapes(kernel_, id); };
    if (parts.feedsTerminator || std::ranges::any_of(parts.rest.ops, escapes) ||
        needsLockStep(kernel_, parts.rest, provenance_)) {
      return false;
    }
    const ir::Type type = kernel_.typeOf(parts.index);
    const std::vector<OpId> original = std::exchange(region.ops, parts.before);
    ir::Builder b(kernel_, region.ops, kernel_[parts.divisions[0]].location);
    const Value width = widthOfRow(b, parts);
    Value lane = b.withConstant(Opcode::And, b.leaf(Opcode::ThreadId, 0), ir::kWarpSize - 1);
    if (type != ir::Type::I32) lane = b.emit(Opcode::ZExt, type, {lane});
    const Value start = b.emit(Opcode::Sub, {parts.index, lane});

    const OpId choice = b.ifElse(isRegular(b, parts, width, start, ir::kWarpSize));
    ir::Builder byRows = b.inside(choice, 0);
    const ir::Region& row = emitRowLoop(byRows, parts, start, width);
    byRows.breakFrom(choice);
    kernel_[choice].regions[1] = parts.rest;
    b.inside(choice, 1).breakFrom(choice);
    b.append(original.back());
    if (pays(row, parts.rest)) return true;
    region.ops = original;
    return false;
  }

  /// Code with a barrier cannot run a row at a time, but its blocks are often made to fit the rows.
  bool splitOffOneRow(ir::Region& region, Parts parts) {
    const uint32_t threads = block_.x;
    const auto mayHoldBlock = [&](OpId id) {
      return !uniformity_.varies(kernel_[id].operands[1]) && ranges_.of(kernel_[id].operands[1]).high >= threads;
    };
    const bool variesByBlock = ranges_.of(parts.index).high - ranges_.of(parts.index).low >= threads;
    if (!variesByBlock || !countsThreads(parts.index) || !std::ranges::all_of(parts.divisions, mayHoldBlock))
      return false;
    parts.rest.ops.push_back(std::exchange(region.ops, parts.before).back());
    ir::Builder b(kernel_, region.ops, kernel_[parts.divisions[0]].location);
    const Value width = widthOfRow(b, parts);
    const Value start = inThread(b, parts.index, 0);
    const Value last = b.withConstant(Opcode::Add, start, threads - 1);
    const Value row = b.emit(Opcode::UDiv, {start, width});
    const Value neverWraps = b.emit(Opcode::Eq, {inThread(b, parts.index, threads - 1), last});
    const Value fits = b.emit(Opcode::ULt, {b.emit(Opcode::Sub, {last, b.emit(Opcode::Mul, {row, width})}), width});
    const Value regular = isRegular(b, parts, width, start, threads);

    const OpId choice = b.ifElse(b.emit(Opcode::And, {regular, b.emit(Opcode::And, {neverWraps, fits})}));
    ir::Builder oneRow = b.inside(choice, 0);
    emitRow(oneRow, parts, row, width, rowsInDivisors(oneRow, parts, width));
    kernel_[choice].regions[1] = parts.rest;
    b.emit(Opcode::Unreachable);
    return true;
  }

  /// Whether it is the thread's index, widened or not, plus what is the same in the whole block.
  bool countsThreads(Value index) const {
    const ir::Op* op = kernel_.definition(index);
    if (op == nullptr) return false;
    if (op->opcode == Opcode::SExt || op->opcode == Opcode::ZExt) return countsThreads(op->operands[0]);
    if (op->opcode != Opcode::Add) return op->opcode == Opcode::ThreadId;
    const size_t varying = uniformity_.varies(op->operands[0]) ? 0 : 1;
    return !uniformity_.varies(op->operands[1 - varying]) && countsThreads(op->operands[varying]);
  }

  Value inThread(ir::Builder& b, Value index, uint32_t thread) const {
    if (!uniformity_.varies(index)) return index;
    const ir::Op& op = *kernel_.definition(index);
    if (op.opcode == Opcode::ThreadId) return b.constant(ir::Type::I32, thread);
    std::vector<Value> operands = op.operands;
    for (Value& operand : operands) operand = inThread(b, operand, thread);
    return b.emit(op.opcode, kernel_.typeOf(index), operands);
  }

  /// The least divisor.
  Value widthOfRow(ir::Builder& b, const Parts& parts) const {
    Value width = kernel_[parts.divisions[0]].operands[1];
    for (const OpId id : parts.divisions) {
      if (kernel_[id].operands[1] != width) width = b.emit(Opcode::SMin, {width, kernel_[id].operands[1]});
    }
    return width;
  }

  /// Whether rows are wide, every divisor counts whole rows, and none of `count` indices from `start` is negative.
  Value isRegular(ir::Builder& b, const Parts& parts, Value width, Value start, uint32_t count) const {
    const ir::Type type = kernel_.typeOf(width);
    Value regular = b.emit(Opcode::And, {b.emit(Opcode::SLe, {b.constant(type, kNarrowestRow), width}),
                                         b.withConstant(Opcode::ULt, start, ir::allOnes(type) / 2 - count)});
    for (const OpId id : parts.divisions) {
      if (kernel_[id].operands[1] == width) continue;
      const Value excess = b.emit(Opcode::URem, {kernel_[id].operands[1], width});
      regular = b.emit(Opcode::And, {regular, b.withConstant(Opcode::Eq, excess, 0)});
    }
    return regular;
  }

  /// It does not where the column goes through a clamp, say, and is gathered all the same.
  bool pays(const ir::Region& row, const ir::Region& general) const {
    const analysis::Ranges ranges(kernel_, block_);
    const Shapes shapes(kernel_, kernel_.body, shapes_.gang(), ranges, false);
    const GangCost cost = estimateCost(kernel_, row, shapes);
    return cost.gathers.empty() && kPassesPerWarp * cost.vector < estimateCost(kernel_, general, shapes).vector;
  }

  std::vector<Value> rowsInDivisors(ir::Builder& b, const Parts& parts, Value width) const {
    std::vector<Value> rows;
    rows.reserve(parts.divisions.size());
    for (const OpId id : parts.divisions) rows.push_back(b.emit(Opcode::UDiv, {kernel_[id].operands[1], width}));
    return rows;
  }

  /// Returns the code for one row.
  const ir::Region& emitRowLoop(ir::Builder& b, const Parts& parts, Value start, Value width) {
    const std::vector<Value> rowsIn = rowsInDivisors(b, parts, width);
    const OpId loop = b.loop({b.emit(Opcode::UDiv, {start, width})});
    const Value row = kernel_[loop].regions[0].parameters[0];
    ir::Builder body = b.inside(loop);
    const Value column = body.emit(Opcode::Sub, {parts.index, body.emit(Opcode::Mul, {row, width})});
    const OpId inRow = body.ifElse(body.emit(Opcode::ULt, {column, width}));
    body.inside(inRow, 1).breakFrom(inRow);
    body.continueWith(loop, {body.withConstant(Opcode::Add, row, 1)});

    ir::Builder work = body.inside(inRow, 0);
    emitRow(work, parts, row, width, rowsIn);
    work.breakFrom(loop);
    return kernel_[inRow].regions[0];
  }

  /// Copies the rest, for threads that are in `row`.
  void emitRow(ir::Builder& b, const Parts& parts, Value row, Value width, const std::vector<Value>& rowsIn) {
    ir::Cloner copies;
    for (size_t i = 0; i < parts.divisions.size(); ++i) {
      const ir::Op& op = kernel_[parts.divisions[i]];
      const Value quotient = op.operands[1] == width ? row : b.emit(Opcode::UDiv, {row, rowsIn[i]});
      const bool remainder = op.opcode == Opcode::SRem || op.opcode == Opcode::URem;
      copies.values[op.result()] =
          remainder ? b.emit(Opcode::Sub, {parts.index, b.emit(Opcode::Mul, {quotient, op.operands[1]})}) : quotient;
    }
    for (const OpId id : parts.rest.ops) {
      if (std::ranges::count(parts.divisions, id) == 0) copies.clone(b, id);
    }
  }

  ir::Kernel& kernel_;
  const Dim3 block_;
  const analysis::Ranges ranges_;
  const analysis::Provenance provenance_;
  const analysis::Uniformity uniformity_;
  const Shapes shapes_;
};

}  // namespace

void splitRows(ir::Kernel& kernel, uint32_t threads, const Machine& machine) {
  RowSplitter(kernel, threads, machine).visit(kernel.body);
}

}  // namespace rewarp::cpu
