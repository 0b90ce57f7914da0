#include "port/planner/search/enumerate.h"

#include <fmt/core.h>

#include <algorithm>

#include "port/planner/search/bank.h"

namespace rewarp::port::planner {
namespace {

constexpr size_t kMaxCost = 8;
/// Of the outer steps, so many may have a leaf or no other operand, and one more an operand of up to that cost.
constexpr size_t kMaxPlainSteps = 3;
constexpr size_t kMaxOperandCost = 4;
constexpr uint64_t kLookUpsPerLevel = 6'000'000;
/// Undoing an op magnifies the kernel's rounding.
constexpr double kWindow = 8;

/// An outer op of a composition, whose other operand is in the bank.
struct Step {
  const Unary* unary = nullptr;
  const Binary* binary = nullptr;
  Bank::Id other = 0;
  bool isOtherFirst = false;
};

/// The bank grows from the leaves up. This meets it from the samples down, by undoing ops until what is left is in the
/// bank, and so reaches compositions of more than twice the bank's cost.
class Descent {
 public:
  Descent(const Puzzle& puzzle, const Bank& bank) : puzzle_(puzzle), bank_(bank) {
    for (size_t cost = 1; cost <= bank.depth(); ++cost) {
      for (const Bank::Id id : bank.closed(cost)) index_.emplace_back(bank.valuesOf(id)[0], id);
    }
    std::ranges::sort(index_);
  }

  std::optional<std::string> run() {
    const Wanted wanted{puzzle_.samples[0], puzzle_.samples[0] + puzzle_.errors[0]};
    for (size_t steps = 0; steps <= kMaxPlainSteps; ++steps) {
      if (descend(wanted, steps, 0)) return found_;
    }
    for (size_t steps = 0; steps < kMaxPlainSteps; ++steps) {
      for (size_t cost = 2; cost <= kMaxOperandCost; ++cost) {
        if (descend(wanted, steps, cost)) return found_;
      }
    }
    return std::nullopt;
  }

 private:
  /// What the inner part must be in the first sample, and what it would be if that had all of its error.
  struct Wanted {
    double value;
    double moved;
  };

  double undo(const Step& step, double value) const {
    if (step.unary != nullptr) return step.unary->undo(value);
    return (step.isOtherFirst ? step.binary->right : step.binary->left)(value, bank_.valuesOf(step.other)[0]);
  }

  bool fits(Bank::Id core) const {
    for (size_t sample = puzzle_.samples.size(); sample-- > 0;) {
      double value = bank_.valuesOf(core)[sample];
      for (size_t i = steps_.size(); i-- > 0;) {
        const auto& [unary, binary, other, isOtherFirst] = steps_[i];
        const double operand = bank_.valuesOf(other)[sample];
        value = unary != nullptr ? unary->apply(value)
                : isOtherFirst   ? binary->apply(operand, value)
                                 : binary->apply(value, operand);
      }
      if (!std::isfinite(value) || std::abs(value - puzzle_.samples[sample]) > puzzle_.errors[sample]) return false;
    }
    return true;
  }

  std::string textAround(Bank::Id core) const {
    std::string text = bank_.textOf(core);
    for (size_t i = steps_.size(); i-- > 0;) {
      const auto& [unary, binary, other, isOtherFirst] = steps_[i];
      const std::string operand = bank_.textOf(other);
      text = unary != nullptr ? fmt::format(fmt::runtime(unary->form), text)
                              : fmt::format(fmt::runtime(binary->form), isOtherFirst ? operand : text,
                                            isOtherFirst ? text : operand);
    }
    return text;
  }

  bool lookUp(const Wanted& wanted) {
    const double slack = kWindow * std::abs(wanted.moved - wanted.value);
    std::optional<Bank::Id> best;
    for (auto it = std::ranges::lower_bound(index_, std::pair(wanted.value - slack, Bank::Id{0}));
         it != index_.end() && it->first <= wanted.value + slack; ++it) {
      ++lookUps_;
      if ((!best || it->second < *best) && fits(it->second)) best = it->second;
    }
    if (best) found_ = textAround(*best);
    return best.has_value();
  }

  bool take(const Step& step, const Wanted& wanted, size_t plainSteps, size_t lastCost) {
    const Wanted inner{undo(step, wanted.value), undo(step, wanted.moved)};
    if (++lookUps_ > kLookUpsPerLevel || !std::isfinite(inner.value) || !std::isfinite(inner.moved)) return false;
    steps_.push_back(step);
    const bool isFound = descend(inner, plainSteps, lastCost);
    steps_.pop_back();
    return isFound;
  }

  /// Takes exactly `plainSteps`, and then one with an operand of `lastCost` unless that is 0.
  bool descend(const Wanted& wanted, size_t plainSteps, size_t lastCost) {
    if (plainSteps == 0 && lastCost == 0) return lookUp(wanted);
    const bool isPlain = plainSteps > 0;
    const auto tryStep = [&](const Step& step) {
      return isPlain ? take(step, wanted, plainSteps - 1, lastCost) : take(step, wanted, 0, 0);
    };
    for (const Unary& op : kUnaries) {
      if (isPlain && op.undo != nullptr && bank_.mayUse(op.needs) && tryStep({.unary = &op})) return true;
    }
    for (const Binary& op : kBinaries) {
      if (op.left == nullptr || !bank_.mayUse(op.needs)) continue;
      for (const Bank::Id other : bank_.closed(isPlain ? 1 : lastCost)) {
        if (tryStep({nullptr, &op, other}) || (op.right != nullptr && tryStep({nullptr, &op, other, true})))
          return true;
      }
    }
    return false;
  }

  const Puzzle& puzzle_;
  const Bank& bank_;
  std::vector<std::pair<double, Bank::Id>> index_;  ///< The closed entries, by their first value.
  std::vector<Step> steps_;                         ///< The outermost first.
  uint64_t lookUps_ = 0;
  std::string found_;
};

}  // namespace

std::optional<std::string> solve(const Puzzle& puzzle) {
  Bank bank(puzzle);
  while (bank.depth() < kMaxCost && bank.grow()) {
    if (bank.closed(bank.depth()).empty()) continue;
    if (std::optional<std::string> found = Descent(puzzle, bank).run()) return found;
  }
  return std::nullopt;
}

}  // namespace rewarp::port::planner
