#include "analysis/ranges.h"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "analysis/range_arithmetic.h"

namespace rewarp::analysis {
namespace {

using namespace ir;

constexpr Dim3 kLargestBlock{1024, 1024, 64};
constexpr Dim3 kLargestGrid{INT32_MAX, 65535, 65535};

template <typename RangeOf>
Range transferOp(const Kernel& kernel, const Op& op, const RangeOf& rangeOf) {
  std::array<Range, 4> operands;
  std::ranges::transform(op.operands, operands.begin(), rangeOf);
  return transfer(op.opcode, kernel.typeOf(op.operands[0]), kernel.typeOf(op.result()),
                  {operands.data(), op.operands.size()});
}

Range widen(Range range, Type type) {
  return {0, range.high <= signedMax(type) ? signedMax(type) : allOnes(type), range.trailingZeros};
}

}  // namespace

/// Guesses that each loop parameter keeps the sign and the trailing zeros that it starts with, and weakens the guesses
/// until every `continue` bears them out. What then reaches a parameter is a tighter bound on it.
class Ranges::Solver {
 public:
  explicit Solver(Ranges& ranges) : ranges_(ranges), kernel_(*ranges.kernel_) {}

  void run() {
    do {
      reaching_.clear();
      visit(kernel_.body);
    } while (weakenGuesses());
    if (guesses_.empty()) return;
    for (auto& [parameter, guess] : guesses_) guess = reaching_.at(parameter);
    reaching_.clear();
    settled_ = true;
    visit(kernel_.body);
  }

 private:
  /// A change moves along a chain of parameters one link a round, so long chains are cut short.
  static constexpr int kPatience = 8;
  static constexpr int kGuardDepth = 3;
  static constexpr size_t kGuardsInSight = 32;

  /// What a branch condition says of a value, where the walk now is.
  struct Fact {
    Value value;
    uint64_t low;
    uint64_t high;
  };

  bool weakenGuesses() {
    bool changed = false;
    for (auto& [parameter, guess] : guesses_) {
      const Range both = join(guess, reaching_.at(parameter));
      changed |= both != guess;
      guess = widen(both, kernel_.typeOf(parameter));
    }
    if (changed && ++rounds_ == kPatience) {
      for (auto& [parameter, guess] : guesses_) guess = anyValue(kernel_.typeOf(parameter));
    }
    return changed;
  }

  void reach(Value value, Range range) {
    Range& all = reaching_.try_emplace(value, range).first->second;
    all = join(all, range);
  }

  void visit(const Region& region) {
    const size_t outerFacts = facts_.size();
    for (const OpId id : region.ops) {
      const Op& op = kernel_[id];
      if (op.has(Construct)) {
        visitConstruct(id);
      } else if (op.target) {
        visitJump(op);
      } else {
        ranges_.update(op);
      }
    }
    facts_.resize(outerFacts);
  }

  void visitJump(const Op& jump) {
    const Op& target = kernel_[jump.target];
    const bool isBreak = jump.opcode == Opcode::Break;
    if (isBreak) ++breaks_[jump.target];
    for (size_t i = 0; i < jump.operands.size(); ++i) {
      const Value value = jump.operands[i];
      if (!isInteger(kernel_.typeOf(value))) continue;
      if (isBreak) {
        reach(target.results[i], ranges_.of(value));
      } else {
        reach(target.regions[0].parameters[i], guarded(value, kGuardDepth));
      }
    }
  }

  void visitConstruct(OpId id) {
    const Op& op = kernel_[id];
    if (op.opcode == Opcode::If) {
      visitIf(id);
    } else {
      const std::vector<Value>& parameters = op.regions[0].parameters;
      for (size_t i = 0; i < parameters.size(); ++i) enter(parameters[i], ranges_.of(op.operands[i]));
      visit(op.regions[0]);
    }
    for (const Value result : op.results) {
      if (const auto it = reaching_.find(result); it != reaching_.end()) ranges_.assume(result, it->second);
    }
  }

  void enter(Value parameter, Range initial) {
    const Type type = kernel_.typeOf(parameter);
    if (!isInteger(type)) return;
    reach(parameter, initial);
    Range& guess = guesses_.try_emplace(parameter, initial).first->second;
    if (!settled_) guess = widen(join(guess, initial), type);
    ranges_.assume(parameter, guess);
  }

  void visitIf(OpId id) {
    const Op& op = kernel_[id];
    std::array<bool, 2> ends{};
    for (const size_t arm : {0, 1}) {
      const size_t outerFacts = facts_.size();
      breaks_[id] = 0;
      learn(op.operands[0], arm == 0, kGuardDepth);
      visit(op.regions[arm]);
      facts_.resize(outerFacts);
      ends[arm] = breaks_[id] != 0;
    }
    if (ends[0] != ends[1]) learn(op.operands[0], ends[0], kGuardDepth);
  }

  void learn(Value condition, bool holds, int depth) {
    const Op* op = kernel_.definition(condition);
    if (op == nullptr || op->operands.size() != 2 || depth == 0) return;
    const Value a = op->operands[0];
    const Value b = op->operands[1];
    if (op->opcode == (holds ? Opcode::And : Opcode::Or)) {
      learn(a, holds, depth - 1);
      learn(b, holds, depth - 1);
    } else if (op->opcode == Opcode::Xor && kernel_.constant(b) == 1) {
      learn(a, !holds, depth - 1);
    } else if (op->opcode >= Opcode::SLt && op->opcode <= Opcode::ULe) {
      const bool strict = op->opcode == Opcode::SLt || op->opcode == Opcode::ULt;
      learnOrder(holds ? a : b, holds ? b : a, strict == holds, op->opcode <= Opcode::SLe);
    }
  }

  /// That `less` + `gap` <= `more`.
  void learnOrder(Value less, Value more, uint64_t gap, bool isSigned) {
    if (isSigned && !ranges_.isNonNegative(less)) return;
    const Type type = kernel_.typeOf(less);
    const uint64_t low = ranges_.of(less).low;
    const uint64_t high = std::min(ranges_.of(more).high, isSigned ? signedMax(type) : allOnes(type));
    if (high < gap || low > high - gap) return;
    facts_.push_back({less, low, high - gap});
    facts_.push_back({more, low + gap, high});
  }

  Range guarded(Value value, int depth) const {
    Range range = ranges_.of(value);
    const Op* op = kernel_.definition(value);
    if (depth != 0 && op != nullptr && op->has(Pure) && !op->operands.empty() && isInteger(kernel_.typeOf(value))) {
      range = transferOp(kernel_, *op, [&](Value operand) { return guarded(operand, depth - 1); });
    }
    for (const Fact& fact : std::span(facts_).last(std::min(facts_.size(), kGuardsInSight))) {
      if (fact.value != value || fact.low > range.high || fact.high < range.low) continue;
      range.low = std::max(range.low, fact.low);
      range.high = std::min(range.high, fact.high);
    }
    return range;
  }

  Ranges& ranges_;
  const Kernel& kernel_;
  std::unordered_map<Value, Range> guesses_;
  std::unordered_map<Value, Range> reaching_;
  std::unordered_map<OpId, uint32_t> breaks_;
  std::vector<Fact> facts_;
  int rounds_ = 0;
  bool settled_ = false;
};

Ranges::Ranges(const Kernel& kernel, std::optional<Dim3> block) : kernel_(&kernel), block_(block) {
  Solver(*this).run();
}

Range Ranges::of(Value value) const {
  if (value.index < ranges_.size() && ranges_[value.index]) return *ranges_[value.index];
  const Type type = kernel_->typeOf(value);
  const std::optional<uint64_t> bits = isInteger(type) ? kernel_->constant(value) : std::nullopt;
  return bits ? exactly(*bits, type) : anyValue(type);
}

bool Ranges::isNonNegative(Value value) const { return of(value).high <= signedMax(kernel_->typeOf(value)); }

void Ranges::assume(Value value, Range range) {
  if (value.index >= ranges_.size()) ranges_.resize(kernel_->valueCount());
  ranges_[value.index] = range;
}

void Ranges::update(const Op& op) {
  if (!op.has(Pure) || !isInteger(kernel_->typeOf(op.result()))) return;
  assume(op.result(), op.operands.empty() ? ofLeaf(op) : transferOp(*kernel_, op, [&](Value v) { return of(v); }));
}

Range Ranges::ofLeaf(const Op& op) const {
  const Type type = kernel_->typeOf(op.result());
  const uint64_t extent = block_.value_or(kLargestBlock)[op.immediate];
  switch (op.opcode) {
    case Opcode::Constant: return exactly(op.immediate, type);
    case Opcode::ThreadId: return {0, extent - 1, 0};
    case Opcode::BlockDim: return block_ ? exactly(extent, type) : Range{1, extent, 0};
    case Opcode::BlockId: return {0, kLargestGrid[op.immediate] - 1, 0};
    case Opcode::GridDim: return {1, kLargestGrid[op.immediate], 0};
    default: return anyValue(type);
  }
}

}  // namespace rewarp::analysis
