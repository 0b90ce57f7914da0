#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "backend/ptx/select/patterns.h"
#include "ir/walk.h"
#include "transform/queries.h"

namespace rewarp::nvptx {
namespace {

using namespace ir;

/// Every warp issues both arms, so they must cost little more than the branch that would skip them.
constexpr size_t kMostAccesses = 4;
constexpr size_t kMostOps = 20;

class Predicator {
 public:
  explicit Predicator(Accesses& accesses) : accesses_(accesses), kernel_(accesses.kernel) {}

  void run() {
    const std::vector<OpId>& ops = kernel_.body.ops;
    const auto last = std::find_if(ops.rbegin(), ops.rend(), [&](OpId id) { return anyOpHas(kernel_, id, BlockWide); });
    if (last != ops.rend()) afterBarriers_.insert(ops.rbegin(), last);
    walkRegions(kernel_, kernel_.body, [&](Region& region) {
      for (const OpId id : std::exchange(region.ops, {})) {
        Builder out(kernel_, region.ops, kernel_[id].location);
        if (!isCandidate(id)) {
          out.append(id);
        } else if (std::string reason = whyNot(id); !reason.empty()) {
          accesses_.block(Pattern::Predication, id, std::move(reason));
          out.append(id);
        } else {
          flatten(out, id);
        }
      }
    });
    replaceUses(kernel_, kernel_.body, replacements_);
  }

 private:
  /// An arm that jumps elsewhere is a loop's test or an early return, and no short detour.
  bool isCandidate(OpId id) const {
    const auto rejoins = [&](const Region& arm) { return kernel_[arm.ops.back()].target == id; };
    return kernel_[id].opcode == Opcode::If && std::ranges::all_of(kernel_[id].regions, rejoins);
  }

  std::string whyNot(OpId id) const {
    size_t accesses = 0, ops = 0;
    for (const Region& arm : kernel_[id].regions) {
      for (const OpId inner : std::span(arm.ops).first(arm.ops.size() - 1)) {
        const Op& op = kernel_[inner];
        if (isPlainAccess(op) && accesses_[inner].space == Space::Private) {
          return fmt::format("it holds {}, whose address is best not computed", accesses_.describe(inner));
        }
        if (isPlainAccess(op) && !accesses_.isAligned(inner)) {
          return fmt::format("it holds {}, which is not aligned", accesses_.describe(inner));
        }
        if (op.opcode == Opcode::Store && accesses_[inner].space == Space::Global && afterBarriers_.contains(id)) {
          return "it stores a result after the last barrier, and ptxas would hold its address in registers from before";
        }
        if (!isPlainAccess(op) && !transform::isCheap(kernel_, op)) return "it holds " + accesses_.describe(inner);
        accesses += isPlainAccess(op);
        ops += !op.operands.empty();
      }
    }
    if (accesses > kMostAccesses)
      return fmt::format("it has {} accesses, and the limit is {}", accesses, kMostAccesses);
    return ops > kMostOps ? fmt::format("it has {} operations, and the limit is {}", ops, kMostOps) : "";
  }

  void flatten(Builder& out, OpId id) {
    const Op& branch = kernel_[id];
    std::unordered_set<Value> zeroWhenSkipped[2];
    bool guardsAny = false;
    for (const size_t side : {0, 1}) {
      const std::vector<OpId>& arm = branch.regions[side].ops;
      const Value condition = side == 0 ? branch.operands[0] : out.logicalNot(branch.operands[0]);
      // Accesses under one inner branch keep one guard.
      ValueMap conjunctions;
      for (const OpId inner : std::span(arm).first(arm.size() - 1)) {
        Op& op = kernel_[inner];
        if (isPlainAccess(op)) {
          if (std::exchange(accesses_[inner].isGuarded, true)) {
            Value& both = conjunctions[op.operands.back()];
            if (!both) both = out.emit(Opcode::And, {condition, op.operands.back()});
            op.operands.back() = both;
          } else {
            op.operands.push_back(condition);
          }
          zeroWhenSkipped[side].insert(op.results.begin(), op.results.end());
          guardsAny = true;
        }
        out.append(inner);
      }
    }
    for (size_t i = 0; i < branch.results.size(); ++i) {
      Value yielded[2];
      for (const size_t side : {0, 1}) yielded[side] = resolve(kernel_[branch.regions[side].ops.back()].operands[i]);
      const auto suffices = [&](size_t side) {
        return zeroWhenSkipped[side].contains(yielded[side]) && kernel_.constant(yielded[1 - side]) == 0;
      };
      replacements_[branch.results[i]] = suffices(0) ? yielded[0]
                                         : suffices(1)
                                             ? yielded[1]
                                             : out.emit(Opcode::Select, {branch.operands[0], yielded[0], yielded[1]});
    }
    if (guardsAny || branch.results.empty()) return;
    accesses_.note({Pattern::Predication, branch.location, true, "both arms are computed, and the result is selected"});
  }

  Value resolve(Value value) const {
    while (replacements_.contains(value)) value = replacements_.at(value);
    return value;
  }

  Accesses& accesses_;
  Kernel& kernel_;
  ValueMap replacements_;
  std::unordered_set<OpId> afterBarriers_;
};

}  // namespace

void predicateBranches(Accesses& accesses) { Predicator(accesses).run(); }

}  // namespace rewarp::nvptx
