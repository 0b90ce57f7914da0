#include "transform/eliminate_common_subexpressions.h"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "transform/queries.h"

namespace rewarp::transform {
namespace {

using namespace ir;

struct Key {
  Opcode opcode;
  Type type;
  uint64_t immediate;
  std::array<Value, 3> operands;
  OpId threads;

  bool operator==(const Key&) const = default;
};

struct KeyHash {
  size_t operator()(const Key& key) const {
    uint64_t hash = key.immediate * 256 + static_cast<uint64_t>(key.opcode) + (key.immediate >> 48);
    for (const Value operand : key.operands) hash = hash * 0x9e3779b97f4a7c15 + operand.index;
    return hash;
  }
};

class Eliminator {
 public:
  explicit Eliminator(Kernel& kernel) : kernel_(kernel) {}

  bool run() {
    visit(kernel_.body, {});
    return !replacements_.empty();
  }

 private:
  Key keyOf(const Op& op, OpId threads) const {
    Key key{op.opcode, kernel_.typeOf(op.result()), op.immediate, {}, isPerThread(kernel_, op) ? threads : OpId{}};
    std::ranges::copy(op.operands, key.operands.begin());
    if (op.has(Commutative) && key.operands[1] < key.operands[0]) std::swap(key.operands[0], key.operands[1]);
    return key;
  }

  void visit(Region& region, OpId threads) {
    std::vector<OpId> kept;
    for (const OpId id : region.ops) {
      Op& op = kernel_[id];
      replaceOperands(op, replacements_);
      for (Region& nested : op.regions) visit(nested, op.opcode == Opcode::Threads ? id : threads);
      const Value first = op.has(Pure) ? visible_.try_emplace(keyOf(op, threads), op.result()).first->second : Value{};
      if (first && first != op.result()) {
        replacements_[op.result()] = first;
      } else {
        kept.push_back(id);
      }
    }
    region.ops = std::move(kept);
    for (const OpId id : region.ops) {
      if (kernel_[id].has(Pure)) visible_.erase(keyOf(kernel_[id], threads));
    }
  }

  Kernel& kernel_;
  std::unordered_map<Key, Value, KeyHash> visible_;
  ValueMap replacements_;
};

}  // namespace

bool eliminateCommonSubexpressions(Kernel& kernel) { return Eliminator(kernel).run(); }

}  // namespace rewarp::transform
