#include "backend/cpu/lower/gang_cost.h"

#include <algorithm>
#include <cstdlib>
#include <unordered_set>

#include "backend/cpu/lower/address_form.h"
#include "backend/cpu/lower/machine.h"
#include "ir/memory.h"
#include "ir/walk.h"

namespace rewarp::cpu {
namespace {

using ir::Opcode;
using Kind = Shape::Kind;

constexpr double kIssueCycles = 0.3;
constexpr double kVectorCycles = 0.45;
/// For each lane. A probed address mostly turns out consecutive.
constexpr double kProbeCycles = 0.7;
constexpr double kGatherCycles = 1.3;
constexpr double kScatterCycles = 2;
constexpr double kSlowOpWeight = 20;
constexpr double kAssumedTrips = 8;
constexpr int kDeepestIndex = 4;
/// Lanes that data sends out of a loop at different times idle for about half of it. Where their indices alone do, as
/// at the edge of a window, most lanes agree.
constexpr double kDataLoopWaste = 2;
constexpr double kIndexLoopWaste = 1.1;

class Estimator {
 public:
  Estimator(const ir::Kernel& kernel, const Shapes& shapes)
      : kernel_(kernel), shapes_(shapes), lanes_(shapes.gang().lanes) {}

  void addCycles(const ir::Region& region, double runs, double waste) {
    for (const ir::OpId id : region.ops) {
      const ir::Op& op = kernel_[id];
      const bool loops = op.opcode == Opcode::Loop;
      const bool idles = loops && shapes_.control().diverges(id);
      const double more = !idles ? 1 : followsData(op) ? kDataLoopWaste : kIndexLoopWaste;
      for (const ir::Region& nested : op.regions) addCycles(nested, runs * (loops ? kAssumedTrips : 1), waste * more);
      cost.hasLoop |= loops;
      cost.branchesOnThreadId |= op.opcode == Opcode::If && followsFromThreadId(op.operands[0]);
      if (loops && !idles)
        cost.hasRecurrence |= std::ranges::any_of(op.regions[0].parameters, [&](ir::Value v) { return isVector(v); });
      if (op.has(ir::Reads | ir::Writes)) {
        cost.scalar += runs * kIssueCycles;
        const double cycles = runs * waste * accessCycles(op);
        cost.vector += cycles;
        if (runs > 1 && liesInRows(op.operands[0])) cost.rows += cycles;
      } else if (op.has(ir::Pure) && !op.operands.empty() && !formsAddress(op)) {
        const double weight = op.has(ir::Maths) || isDivision(op.opcode) ? kSlowOpWeight : 1;
        const Shape shape = shapes_.of(op.result());
        cost.scalar += runs * weight * kIssueCycles;
        cost.vector += runs * waste * weight * (shape.isAffine() ? kIssueCycles / shape.span : kVectorCycles / lanes_);
      }
    }
  }

  /// Values that only pass through a loop can wait in memory, so each innermost loop is counted on its own.
  void countLiveVectors(const ir::Region& region) {
    if (!ir::anyOp(kernel_, region, [](const ir::Op& op) { return op.opcode == Opcode::Loop; })) return scan(region);
    ir::walk(kernel_, region, [&](ir::OpId id) {
      if (kernel_[id].opcode != Opcode::Loop) return;
      const ir::Region& body = kernel_[id].regions[0];
      if (!ir::anyOp(kernel_, body, [](const ir::Op& op) { return op.opcode == Opcode::Loop; })) scan(body);
    });
  }

  GangCost cost;

 private:
  bool isVector(ir::Value value) const { return shapes_.of(value).kind == Kind::Vector; }

  bool followsData(const ir::Op& loop) const {
    return ir::anyOp(kernel_, loop.regions[0],
                     [&](const ir::Op& op) { return op.opcode == Opcode::If && shapes_.of(op.operands[0]).irregular; });
  }

  /// Whether only an `i ^ c` within a vector varies in it, so that whole vectors serve.
  bool swapsLanes(ir::Value address) const {
    int swaps = 0;
    for (const auto [term, factor] : decomposeAddress(kernel_, address, true).terms) {
      if (shapes_.isUniform(term)) continue;
      const ir::Op* swap = kernel_.definition(term, Opcode::Xor);
      if (swap == nullptr || shapes_.of(swap->operands[0]).kind != Kind::Linear ||
          kernel_.constant(swap->operands[1]).value_or(UINT64_MAX) >= shapes_.gang().lanes) {
        return false;
      }
      ++swaps;
    }
    return swaps == 1;
  }

  bool pointsIntoParameter(ir::Value address) const {
    return std::ranges::any_of(decomposeAddress(kernel_, address, false).terms, [&](const auto& term) {
      return kernel_.typeOf(term.first) == ir::Type::Ptr && kernel_.definition(term.first) == nullptr;
    });
  }

  bool liesInRows(ir::Value address) const {
    const Shape shape = shapes_.of(address);
    const bool isFar = shape.isAffine() ? std::abs(shape.stride) >= kCacheLine : shapes_.isEvenlySpaced(address);
    return isFar && pointsIntoParameter(address);
  }

  bool followsFromThreadId(ir::Value value, int depth = 0) const {
    const ir::Op* op = kernel_.definition(value);
    if (op == nullptr || depth > kDeepestIndex) return false;
    if (op->operands.empty()) return op->opcode == Opcode::ThreadId || op->opcode == Opcode::Constant;
    return op->has(ir::Pure) && std::ranges::all_of(op->operands, [&](ir::Value operand) {
             return followsFromThreadId(operand, depth + 1);
           });
  }

  /// Such arithmetic mostly vanishes into the access.
  bool formsAddress(const ir::Op& op) const {
    return op.opcode == Opcode::PtrAdd ||
           (kernel_.typeOf(op.result()) == ir::Type::I64 &&
            (op.opcode == Opcode::Shl || op.opcode == Opcode::SExt || op.opcode == Opcode::ZExt));
  }

  double accessCycles(const ir::Op& op) {
    const Shape address = shapes_.of(op.operands[0]);
    if (address.kind == Kind::Scalar) return 1 / lanes_;
    const bool addsRun = op.opcode == Opcode::AtomicFAdd && ir::accessType(kernel_, op) == ir::Type::F32 &&
                         address.kind == Kind::Linear && address.stride == sizeof(float);
    cost.addsRuns |= addsRun;
    const bool updates = ir::isReadModifyWrite(op.opcode) && !addsRun;
    if (!updates && address.kind == Kind::Vector && swapsLanes(op.operands[0])) return 2 * kVectorCycles / lanes_;
    if (updates || address.kind != Kind::Linear) cost.gathers.push_back(op.location);
    if (updates) return kScatterCycles;
    const int64_t elements = std::abs(address.stride) / ir::accessSize(kernel_, op);
    if (address.kind == Kind::Linear)
      return std::min(static_cast<double>(elements) * kVectorCycles / lanes_, kProbeCycles);
    const bool probed = address.mayHaveStride(0) || address.mayHaveStride(ir::accessSize(kernel_, op));
    cost.probes |= probed && pointsIntoParameter(op.operands[0]);
    return probed ? kProbeCycles : op.has(ir::Writes) ? kScatterCycles : kGatherCycles;
  }

  void scan(const ir::Region& region) {
    std::vector<ir::OpId> ops;
    ir::walk(kernel_, region, [&](ir::OpId id) { ops.push_back(id); });
    // What comes from outside a loop is live all the way round it.
    const std::unordered_set<ir::OpId> inside(ops.begin(), ops.end());
    std::unordered_set<ir::Value> live;
    for (const ir::OpId id : ops) {
      for (const ir::Value operand : kernel_[id].operands) {
        const bool fromOutside =
            !inside.contains(kernel_[operand].owner) && std::ranges::count(region.parameters, operand) == 0;
        if (fromOutside && isVector(operand)) live.insert(operand);
      }
    }
    for (auto id = ops.rbegin(); id != ops.rend(); ++id) {
      for (const ir::Value result : kernel_[*id].results) live.erase(result);
      for (const ir::Value operand : kernel_[*id].operands) {
        if (isVector(operand)) live.insert(operand);
      }
      cost.liveVectors = std::max<uint32_t>(cost.liveVectors, live.size());
    }
  }

  const ir::Kernel& kernel_;
  const Shapes& shapes_;
  const double lanes_;
};

}  // namespace

GangCost estimateCost(const ir::Kernel& kernel, const ir::Region& body, const Shapes& shapes) {
  Estimator estimator(kernel, shapes);
  estimator.addCycles(body, 1, 1);
  estimator.countLiveVectors(body);
  return estimator.cost;
}

}  // namespace rewarp::cpu
