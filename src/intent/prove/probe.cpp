#include "intent/prove/probe.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <vector>

#include "ir/evaluate.h"

namespace rewarp::intent {
namespace {

using Kind = Departure::Kind;

/// Small, so that a scaled score does not overflow `exp`.
constexpr double kScalar = 1.0 / 16;
/// Far beyond what another order of summation does to terms of one sign.
constexpr double kRelativeSlack = 0.02;
constexpr double kAbsoluteSlack = 1e-3;

class Prober {
 public:
  Prober(Algebra& algebra, Walker& walker, TermId actual, TermId expected)
      : algebra_(algebra), terms_(algebra.terms()), actual_(actual), expected_(expected) {
    const std::span<const TermId> all = walker.under(std::array{actual, expected});
    plain_.resize(std::max(actual, expected) + 1);
    isChanged_.resize(plain_.size());
    for (const TermId id : all) {
      const Term term = terms_[id];
      hasHalves_ |= isFloat(term.type) && bitWidth(term.type) == 16;
      if (term.kind == Term::Kind::Op) {
        ops_.push_back(id);
        continue;
      }
      plain_[id] = plainBits(id);
      if (term.kind == Term::Kind::Element && isFloat(term.type)) elements_[term.parameter()].push_back(id);
    }
    std::ranges::sort(ops_);
    for (const TermId id : ops_) plain_[id] = evaluate(terms_[id], plain_);
    bits_ = plain_;
  }

  std::optional<Departure> run(std::span<const TilePlan::Parameter> parameters) && {
    judge("on positive numbers", Kind::Ordinary, Kind::Ordinary);
    // An online softmax passes over a first NaN, which leaves its maximum at the infinity that it tests for.
    const Kind dropsNan = algebra_.infinityTests().empty() ? Kind::Skip : Kind::Range;
    for (const auto& [tensor, ids] : elements_) {
      const std::string name = tensor < parameters.size() ? '`' + parameters[tensor].name + '`' : "a tensor";
      change(ids, [](double value) { return -value; });
      judge(fmt::format("where {} is negative", name), Kind::Ordinary, Kind::Ordinary);
      for (const double all : {0.0, -HUGE_VAL}) {
        change(ids, [&](double) { return all; });
        judge(fmt::format("where all of {} is {}", name, all), Kind::Range, Kind::Range);
      }
      const auto [first, last] = std::ranges::minmax(ids, {}, [&](TermId id) { return terms_[id].index(); });
      for (const TermId end : {first, last}) {
        std::vector<TermId> copies = ids;
        std::erase_if(copies, [&](TermId id) { return terms_[id].index() != terms_[end].index(); });
        for (const double one : {std::nan(""), HUGE_VAL, -HUGE_VAL}) {
          change(copies, [&](double) { return one; });
          const Kind hides = std::isnan(one) ? dropsNan : std::isnan(valueOf(expected_)) ? Kind::Range : Kind::Skip;
          judge(fmt::format("where an element of {} is {}", name, one), hides, Kind::Range);
        }
      }
    }
    return std::move(gravest_);
  }

 private:
  /// Every copy of an element has one value in the algebra, and so one here.
  uint64_t plainBits(TermId id) {
    const Term term = terms_[id];
    if (term.kind == Term::Kind::Scalar) return encodeFloat(kScalar, term.type);
    if (term.kind != Term::Kind::Element) return term.bits();
    const uint64_t random = algebra_.value(id);
    if (!isFloat(term.type)) return random % 7 + 1;
    return encodeFloat(0.5 + static_cast<double>(random % 4093) / 8192, term.type);
  }

  uint64_t evaluate(const Term& term, const std::vector<uint64_t>& bits) const {
    const auto [a, b, c] = term.words;
    return ir::evaluate(term.opcode, terms_.typeOf(term.operands().back()), term.type, bits[a], bits[b], bits[c]);
  }

  double valueOf(TermId id) const { return decodeFloat(bits_[id], terms_.typeOf(id)); }

  /// Runs on the plain input, but for these elements.
  template <typename Change>
  void change(const std::vector<TermId>& ids, const Change& changed) {
    algebra_.effort().spend(ops_.size());
    for (const TermId id : changed_) {
      bits_[id] = plain_[id];
      isChanged_[id] = false;
    }
    changed_ = ids;
    for (const TermId id : ids) {
      bits_[id] = encodeFloat(changed(valueOf(id)), terms_.typeOf(id));
      isChanged_[id] = true;
    }
    for (const TermId id : ops_) {
      const Term term = terms_[id];
      if (!isChanged_[term.words[0]] && !isChanged_[term.words[1]] && !isChanged_[term.words[2]]) continue;
      bits_[id] = evaluate(term, bits_);
      isChanged_[id] = bits_[id] != plain_[id];
      changed_.push_back(id);
    }
  }

  /// `ifNumber` is the kind of a departure in which the kernel gives a number, and `ifNan` of one in which it gives
  /// NaN.
  void judge(const std::string& where, Kind ifNumber, Kind ifNan) {
    const auto withoutNanSign = [](double value) { return std::isnan(value) ? std::abs(value) : value; };
    const double got = withoutNanSign(valueOf(actual_)), want = withoutNanSign(valueOf(expected_));
    if (got == want || (std::isnan(got) && std::isnan(want))) return;
    const bool areNumbers = std::isfinite(got) && std::isfinite(want);
    if (areNumbers && (hasHalves_ || std::abs(got - want) <= kRelativeSlack * std::abs(want) + kAbsoluteSlack)) return;
    const Kind kind = std::isfinite(got) ? ifNumber : std::isnan(got) ? ifNan : Kind::Range;
    if (gravest_ && gravest_->kind >= kind) return;
    gravest_ = {kind, fmt::format("{}, it gives {:.4g} in place of {:.4g}", where, got, want),
                terms_.locationOf(actual_)};
  }

  Algebra& algebra_;
  Terms& terms_;
  TermId actual_;
  TermId expected_;
  std::vector<TermId> ops_;                           ///< In increasing order.
  std::map<uint32_t, std::vector<TermId>> elements_;  ///< The floating ones, by tensor.
  bool hasHalves_ = false;
  std::vector<uint64_t> plain_;  ///< These three by term.
  std::vector<uint64_t> bits_;
  std::vector<bool> isChanged_;
  std::vector<TermId> changed_;
  std::optional<Departure> gravest_;
};

}  // namespace

std::optional<Departure> probe(Algebra& algebra, Walker& walker, TermId actual, TermId expected,
                               std::span<const TilePlan::Parameter> parameters) {
  // Sums of products, which are the longest terms, use no such law.
  const bool usesLaws = algebra.mayCancel(actual) || algebra.mayCancel(expected);
  if (!usesLaws || !isFloat(algebra.terms().typeOf(actual))) return std::nullopt;
  return Prober(algebra, walker, actual, expected).run(parameters);
}

}  // namespace rewarp::intent
