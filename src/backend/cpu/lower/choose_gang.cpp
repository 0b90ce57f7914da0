#include "backend/cpu/lower/choose_gang.h"

#include <algorithm>
#include <bit>
#include <map>

#include "backend/cpu/lower/shapes.h"
#include "ir/walk.h"
#include "ir/warp.h"

namespace rewarp::cpu {
namespace {

using ir::Opcode;

/// Whether a thread may read what a neighbour wrote with no barrier between, as old warp-synchronous code does.
bool lanesMayCommunicate(const ir::Kernel& kernel, const ir::Region& body, const analysis::Provenance& provenance) {
  struct Use {
    ir::Value address;
    bool severalAddresses = false;
    bool read = false;
    bool written = false;
  };
  std::map<analysis::Object, Use> uses;
  return ir::anyOp(kernel, body, [&](const ir::Op& op) {
    if (op.opcode != Opcode::Load && op.opcode != Opcode::Store) return false;
    return op.access.isVolatile || std::ranges::any_of(provenance.of(op.operands[0]), [&](analysis::Object object) {
             if (object.kind == analysis::Object::Kind::Variable &&
                 kernel.variables[object.index].space == ir::Variable::Space::Striped) {
               return false;
             }
             Use& use = uses.try_emplace(object, op.operands[0]).first->second;
             use.severalAddresses |= use.address != op.operands[0];
             (op.opcode == Opcode::Load ? use.read : use.written) = true;
             return use.severalAddresses && use.read && use.written;
           });
  });
}

/// Rough cycles for each thread, as scalar code and as vector code.
struct Cost {
  double scalar = 0;
  double vector = 0;
};

constexpr double kIssueCycles = 0.3;
constexpr double kGatherCycles = 1.3;
constexpr double kScatterCycles = 1.6;
constexpr double kCallCycles = 20;
constexpr double kAssumedTrips = 8;
/// Lanes that leave a loop at different times idle for about half of it.
constexpr double kDivergentLoopWaste = 2;

Cost costOf(const ir::Kernel& kernel, const ir::Region& region, const Shapes& shapes) {
  const double lanes = shapes.gang().lanes;
  Cost cost;
  for (const ir::OpId id : region.ops) {
    const ir::Op& op = kernel[id];
    const bool loops = op.opcode == Opcode::Loop;
    for (const ir::Region& nested : op.regions) {
      const Cost inner = costOf(kernel, nested, shapes);
      cost.scalar += inner.scalar * (loops ? kAssumedTrips : 1);
      cost.vector += inner.vector * (loops ? kAssumedTrips : 1) *
                     (loops && shapes.control().diverges(id) ? kDivergentLoopWaste : 1);
    }
    if (op.opcode == Opcode::Constant || op.has(ir::Terminator)) continue;
    if (op.has(ir::Reads | ir::Writes)) {
      const Shape address = shapes.of(op.operands[0]);
      const bool byLane = ir::isReadModifyWrite(op.opcode) ? address.kind != Shape::Kind::Scalar : address.irregular;
      cost.scalar += 2 * kIssueCycles;
      cost.vector += !byLane ? 1 / lanes : op.has(ir::Writes) ? kScatterCycles : kGatherCycles;
    } else if (op.results.empty() || ir::bitWidth(kernel.typeOf(op.result())) < 64 ||
               ir::isFloat(kernel.typeOf(op.result()))) {
      // Wider integers mostly form addresses, which the access then absorbs.
      const double cycles = op.has(ir::Maths) ? kCallCycles : kIssueCycles;
      cost.scalar += cycles;
      cost.vector += 1.5 * cycles / lanes;
    }
  }
  return cost;
}

}  // namespace

Gang chooseGang(const ir::Kernel& kernel, const ir::Op& threadLoop, const Machine& machine,
                const analysis::Ranges& ranges, const analysis::Provenance& provenance) {
  const ir::Region& body = threadLoop.regions[0];
  const auto gangOf = [&](uint32_t threads) { return Gang{threads, std::min(threads, machine.lanes())}; };
  const bool hasWarpOps =
      ir::anyOp(kernel, body, [](const ir::Op& op) { return op.has(ir::WarpWide) && !op.results.empty(); });
  if (hasWarpOps) return gangOf(ir::kWarpSize);

  const uint64_t count = ranges.of(threadLoop.operands[0]).high;
  const Gang warp = gangOf(std::bit_ceil(std::min<uint64_t>(count, ir::kWarpSize)));
  if (ir::anyOpHas(kernel, body, ir::WarpWide) || lanesMayCommunicate(kernel, body, provenance)) return warp;

  const Cost cost = costOf(kernel, body, Shapes(kernel, body, warp, ranges, false));
  return cost.scalar < cost.vector ? Gang{} : warp;
}

}  // namespace rewarp::cpu
