#include "intent/prove/differences.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "intent/plan/patterns.h"

namespace rewarp::intent {
namespace {

using enum ir::Opcode;

class Finder {
 public:
  Finder(Algebra& algebra, bool expectsMaximum)
      : algebra_(algebra), terms_(algebra.terms()), expectsMaximum_(expectsMaximum), isUsed_(terms_.size()) {}

  std::vector<Difference> find(const Trace& trace) && {
    for (const Guard::Reach& reach : trace.guard.reaches) {
      const ir::Type type = trace.parameters[reach.tensor].type;
      if (!isFloat(type)) continue;
      tensors_.push_back(type);
      if (reach.isWritten) widestOutput_ = std::max(widestOutput_, bitWidth(type));
    }
    for (const auto& [tensor, output] : trace.outputs) {
      for (const Patch& patch : output.patches) {
        for (const Write& write : patch.writes) {
          isUsed_[write.value] = true;
          inspectUse(write.value, Store);
        }
      }
    }
    for (TermId id = terms_.size(); id-- > 0;) {
      if (isUsed_[id]) inspect(id);
    }
    describeSums();
    describeVariance();
    if (bounded_ && !has("unshifted_exp")) add("subtracts_maximum", "the maximum is subtracted before exp", *bounded_);
    for (const TermId id : algebra_.infinityTests()) {
      if (isUsed_[id])
        add("tests_infinity", "an infinity, or an empty sum of exponentials, is treated apart", id, true);
    }
    for (const TermId id : algebra_.selectedExtrema()) {
      if (isUsed_[id]) add("compared_extremum", "an extremum is taken by a comparison, which may keep a NaN", id, true);
    }
    return std::move(found_);
  }

 private:
  bool has(const char* id) const { return std::ranges::count(found_, id, &Difference::id) != 0; }

  void add(const char* id, std::string text, TermId at, bool changesRange = false) {
    const auto known = std::ranges::find(found_, id, &Difference::id);
    if (known != found_.end() && (known->changesRange || !changesRange)) return;
    (known != found_.end() ? *known : found_.emplace_back()) = {id, std::move(text), terms_.locationOf(at),
                                                                changesRange};
  }

  /// Without conversions and signs.
  TermId core(TermId id) const {
    while (terms_[id].opcode == FConvert || terms_[id].opcode == FNeg) id = terms_[id].words[0];
    return id;
  }

  void inspect(TermId id) {
    const Term term = terms_[id];
    for (const TermId operand : term.operands()) {
      isUsed_[operand] = true;
      inspectRounding(operand);
      inspectUse(operand, term.opcode);
    }
    if (term.kind != Term::Kind::Op || term.isUniform) return;
    if ((term.opcode == FAdd || term.opcode == Fma) &&
        (!sum_ || bitWidth(term.type) < bitWidth(terms_.typeOf(*sum_)))) {
      const TermId rest = term.operands().back();
      if (isSum(rest) || isSum(term.words[0])) sum_ = id;
    }
    hasRoot_ |= term.opcode == Sqrt || term.opcode == Rsqrt;
    if ((term.opcode == FMul || term.opcode == Fma) && hasRoot_)
      inspectProduct(id, core(term.words[0]), core(term.words[1]));
    if (!expectsMaximum_) return;
    if (term.opcode == Exp || term.opcode == Exp2) inspectExponential(id);
    if (term.opcode == FMax && algebra_.hasExponentials()) {
      const auto isFloor = [&](TermId operand) { return terms_[operand].isUniform && algebra_.isFinite(operand); };
      if (std::ranges::any_of(term.operands(), isFloor)) {
        add("floored_maximum", "the maximum starts from a finite value, so a row far below that underflows", id, true);
      }
    }
  }

  bool isSum(TermId id) const { return terms_[id].opcode == FAdd || terms_[id].opcode == Fma; }

  /// The algebra takes max(v, -inf) for v, which it is not for a NaN. That is harmless where it starts a running
  /// maximum.
  void inspectUse(TermId id, ir::Opcode user) {
    const Term term = terms_[id];
    if ((term.opcode != FMax && term.opcode != FMin) || term.isUniform || user == term.opcode) return;
    if (expectsMaximum_ && (user == FSub || user == FNeg || user == Select || (user >= FEq && user <= FLe))) return;
    if (std::ranges::all_of(term.operands(),
                            [&](TermId operand) { return !terms_[operand].isUniform || algebra_.isFinite(operand); }))
      return;
    add("drops_nan", "an extremum of one value and an infinity turns a NaN into that infinity", id, true);
  }

  /// Of a term that is used further.
  void inspectRounding(TermId id) {
    const Term term = terms_[id];
    const bool narrows = term.opcode == FConvert && isCoarser(term.type, terms_.typeOf(term.words[0]));
    const bool isArithmetic = (term.opcode >= FAdd && term.opcode <= FDiv) || term.opcode == Fma;
    if (term.isUniform || !(narrows || (isArithmetic && bitWidth(term.type) == 16))) return;
    if (!roundings_.insert(term.type).second) return;
    const std::string text = fmt::format("a partial result is rounded to {}", nameOf(term.type));
    add("rounds_between", text, id, term.type == ir::Type::F16 || bitWidth(term.type) < widestOutput_);
    if (std::ranges::all_of(tensors_, [&](ir::Type tensor) { return isCoarser(term.type, tensor); })) {
      add("quantizes", text + ", which is coarser than every tensor", id, true);
    }
  }

  void inspectProduct(TermId id, TermId a, TermId b) {
    if (a == b) {
      (terms_[a].kind == Term::Kind::Element ? rawSquare_ : otherSquare_) = id;
    } else if (terms_[a].opcode == FSub && terms_[b].opcode == FSub) {
      (algebra_.equal(a, b) ? otherSquare_ : runningProduct_) = id;
    }
  }

  void inspectExponential(TermId id) {
    TermId argument = terms_[id].words[0];
    const auto isPositive = [&](TermId factor) {
      const Term term = terms_[factor];
      return term.kind == Term::Kind::Constant && decodeFloat(term.bits(), term.type) > 0;
    };
    Term term = terms_[argument];
    for (; term.opcode == FConvert || (term.opcode == FMul && isPositive(term.words[1])); term = terms_[argument]) {
      argument = term.words[0];
    }
    const bool subtracts = term.opcode == FSub || (isSum(argument) && terms_[term.operands().back()].opcode == FNeg);
    if (subtracts && algebra_.isBelow(argument, core(term.operands().back()))) {
      bounded_ = id;
    } else {
      add("unshifted_exp", "the maximum is not seen to be subtracted before exp, which may then overflow", id, true);
    }
  }

  void describeSums() {
    if (!sum_) return;
    const ir::Type type = terms_.typeOf(*sum_);
    add("order", "terms are added in an order of the kernel's own", *sum_);
    add("accumulator", fmt::format("sums are kept in {}", nameOf(type)), *sum_, bitWidth(type) == 16);
  }

  void describeVariance() {
    if (runningProduct_) {
      add("variance", "the variance is a running one, in Welford's form", *runningProduct_);
    } else if (rawSquare_ && otherSquare_) {
      add("variance", "the variance is the mean square less the squared mean, which may cancel", *otherSquare_, true);
    } else if (otherSquare_) {
      add("variance", "the variance is taken in a second pass", *otherSquare_);
    }
  }

  Algebra& algebra_;
  Terms& terms_;
  bool expectsMaximum_;
  std::vector<bool> isUsed_;
  std::vector<Difference> found_;
  std::vector<ir::Type> tensors_;  ///< The floating types of those that the launch touches.
  uint32_t widestOutput_ = 0;
  std::set<ir::Type> roundings_;
  bool hasRoot_ = false;
  std::optional<TermId> sum_;  ///< One of the narrowest type.
  std::optional<TermId> bounded_;
  std::optional<TermId> rawSquare_;
  std::optional<TermId> otherSquare_;
  std::optional<TermId> runningProduct_;
};

}  // namespace

std::vector<Difference> findDifferences(Algebra& algebra, const Trace& trace, bool expectsMaximum) {
  return Finder(algebra, expectsMaximum).find(trace);
}

}  // namespace rewarp::intent
