#include "transform/unroll_loops.h"

#include <utility>

#include "analysis/ranges.h"
#include "ir/walk.h"
#include "transform/queries.h"

namespace rewarp::transform {
namespace {

using namespace ir;

struct Budget {
  size_t trips;
  size_t ops;
  /// The trips that some threads may make and others not. Each leaves a branch behind.
  size_t doubtfulTrips;
};

constexpr Budget kBudget{32, 640, 1};
/// For a loop that indexes a local array, which may then become registers.
constexpr Budget kLocalArrayBudget{128, 4096, 32};
/// A kernel of this size grows no further.
constexpr size_t kMaxKernelOps = 16384;

template <typename Root>
size_t sizeOf(const Kernel& kernel, const Root& root) {
  size_t size = 0;
  walk(kernel, root, [&](OpId id) { size += kernel[id].opcode != Opcode::Constant && !kernel[id].has(Terminator); });
  return size;
}

class Unroller {
 public:
  Unroller(Kernel& kernel, std::optional<Dim3> block)
      : kernel_(kernel), ranges_(kernel, block), kernelSize_(sizeOf(kernel, kernel.body)) {}

  bool visit(const Region& region) {
    bool changed = false;
    for (const OpId id : region.ops) {
      bool changedInside = false;
      for (const Region& nested : kernel_[id].regions) changedInside |= visit(nested);
      changed |= changedInside || (kernel_[id].opcode == Opcode::Loop && tryToUnroll(id));
    }
    return changed;
  }

 private:
  /// No thread continues more than `trips` times: it has taken the `guard` by then.
  struct Bound {
    size_t trips;
    OpId guard;
  };

  bool tryToUnroll(OpId id) {
    const Op& loop = kernel_[id];
    if (continuesOf(kernel_, id) != std::vector{loop.regions[0].ops.back()}) return false;
    const size_t size = sizeOf(kernel_, id);
    const std::vector<analysis::Range> anyTrip = rangesOf(loop.regions[0].parameters);
    const std::optional<Bound> bound = findBound(loop, size);
    assume(loop.regions[0].parameters, anyTrip);
    if (!bound || kernelSize_ + bound->trips * size > kMaxKernelOps) return false;
    kernelSize_ += bound->trips * size;
    unroll(id, *bound);
    return true;
  }

  std::vector<analysis::Range> rangesOf(const std::vector<Value>& values) const {
    std::vector<analysis::Range> ranges;
    ranges.reserve(values.size());
    for (const Value value : values) ranges.push_back(ranges_.of(value));
    return ranges;
  }

  void assume(const std::vector<Value>& values, const std::vector<analysis::Range>& ranges) {
    for (size_t i = 0; i < values.size(); ++i) ranges_.assume(values[i], ranges[i]);
  }

  /// Runs the loop on ranges, which also bounds one such as `for (i = threadIdx.x; i < 1024; i += 256)`.
  std::optional<Bound> findBound(const Op& loop, size_t size) {
    const Region& body = loop.regions[0];
    std::vector<OpId> guards = body.ops;
    std::erase_if(guards, [&](OpId id) { return !isGuard(kernel_, id); });
    if (guards.empty()) return std::nullopt;
    std::vector<size_t> doubtfulTrips(guards.size());
    Budget budget = kBudget;
    for (size_t trips = 0; trips <= 1 || (trips <= budget.trips && trips * size <= budget.ops); ++trips) {
      assume(body.parameters, rangesOf((trips == 0 ? loop : kernel_[body.ops.back()]).operands));
      walk(kernel_, body, [&](OpId id) {
        ranges_.update(kernel_[id]);
        if (trips == 0 && indexesLocalArray(kernel_[id])) budget = kLocalArrayBudget;
      });
      for (size_t i = 0; i < guards.size(); ++i) {
        const std::optional<uint64_t> taken = ranges_.of(kernel_[guards[i]].operands[0]).constant();
        if (taken == 1 && doubtfulTrips[i] <= budget.doubtfulTrips) return Bound{trips, guards[i]};
        doubtfulTrips[i] += !taken;
      }
    }
    return std::nullopt;
  }

  /// Whether `op` adds to a local address an offset that is constant within the iteration in hand.
  bool indexesLocalArray(const Op& op) const {
    if (op.opcode != Opcode::PtrAdd || kernel_.constant(op.operands[1]) || !ranges_.of(op.operands[1]).constant()) {
      return false;
    }
    const Op* base = &op;
    while (base != nullptr && base->opcode == Opcode::PtrAdd) base = kernel_.definition(base->operands[0]);
    return base != nullptr && isPerThread(kernel_, *base);
  }

  /// The loop becomes a block, so that its breaks keep their target.
  void unroll(OpId id, Bound bound) {
    Op& loop = kernel_[id];
    const Region body = std::exchange(loop.regions[0], {});
    std::vector<Value> arguments = std::exchange(loop.operands, {});
    loop.opcode = Opcode::Block;
    Builder out(kernel_, loop.regions[0].ops);
    for (size_t trip = 0; trip <= bound.trips; ++trip) {
      Cloner cloner;
      for (size_t i = 0; i < arguments.size(); ++i) cloner.values[body.parameters[i]] = arguments[i];
      for (const OpId original : std::span(body.ops).first(body.ops.size() - 1)) {
        if (trip == bound.trips && original == bound.guard) {
          for (const OpId guarded : kernel_[original].regions[0].ops) cloner.clone(out, guarded);
          return;
        }
        cloner.clone(out, original);
      }
      for (size_t i = 0; i < arguments.size(); ++i) arguments[i] = cloner[kernel_[body.ops.back()].operands[i]];
    }
  }

  Kernel& kernel_;
  analysis::Ranges ranges_;
  size_t kernelSize_;
};

}  // namespace

bool unrollLoops(Kernel& kernel, std::optional<Dim3> block) { return Unroller(kernel, block).visit(kernel.body); }

}  // namespace rewarp::transform
