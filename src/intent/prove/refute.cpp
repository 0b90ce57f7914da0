#include "intent/prove/refute.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <unordered_map>

#include "intent/algebra/field.h"
#include "ir/evaluate.h"

namespace rewarp::intent {
namespace {

using ir::Opcode;
using ir::Type;

constexpr double kScales[] = {1, 100, 1e-4, 1e4};
constexpr int kTrialsPerScale = 4;
constexpr double kTolerance = 1e-3;

/// Floats are computed as doubles, so that rounding explains no difference.
Type widened(Type type) { return isFloat(type) ? Type::F64 : type; }
uint64_t widen(uint64_t bits, Type type) {
  return isFloat(type) ? std::bit_cast<uint64_t>(decodeFloat(bits, type)) : bits;
}
uint64_t narrow(uint64_t bits, Type type) {
  return isFloat(type) ? encodeFloat(std::bit_cast<double>(bits), type) : bits;
}

/// One input, for one block of a box.
struct Trial {
  uint64_t seed;
  double scale;
  Triple steps;
  bool hasNaN;

  uint64_t element(uint32_t tensor, int64_t index, Type type) const {
    const uint64_t random = mix(mix(seed, tensor), index);
    // Some trials have inputs of one sign.
    const double unit = static_cast<double>(random >> 11) * 0x1p-53;
    const double number = scale * (seed % kTrialsPerScale == 2   ? unit
                                   : seed % kTrialsPerScale == 3 ? -unit
                                                                 : 2 * unit - 1);
    if (!isFloat(type)) return static_cast<int64_t>(number * 10) & allOnes(type);
    return encodeFloat(hasNaN && random % 8 == 0 ? NAN : number, type);
  }
};

bool differ(uint64_t a, uint64_t b, Type type, const Trial& trial) {
  if (!isFloat(type)) return a != b;
  const double x = std::bit_cast<double>(a);
  const double y = std::bit_cast<double>(b);
  if (!std::isfinite(x) || !std::isfinite(y)) return trial.hasNaN && std::isnan(x) != std::isnan(y);
  const double noise = kTolerance * (std::max(std::abs(x), std::abs(y)) + std::min(trial.scale, 1.0) * kTolerance);
  return std::abs(x - y) > noise && narrow(a, type) != narrow(b, type);
}

std::optional<Counterexample> attempt(const Terms& terms, std::span<const TermId> ids, const Mismatch& mismatch,
                                      std::span<const uint64_t> scalars, const Trial& trial) {
  std::map<std::pair<uint32_t, int64_t>, uint64_t> inputs;
  std::unordered_map<TermId, uint64_t> values{{kNoTerm, 0}};
  for (const TermId id : ids) {
    const Term term = terms[id];
    uint64_t bits = term.kind == Term::Kind::Scalar ? scalars[term.parameter()] : term.bits();
    if (term.kind == Term::Kind::Undefined) return std::nullopt;
    if (term.kind == Term::Kind::Element) {
      const int64_t index = term.index() + gain(terms.slopes[term.slope()], trial.steps);
      bits = inputs[{term.parameter(), index}] = trial.element(term.parameter(), index, term.type);
    } else if (term.opcode == Opcode::Bitcast) {
      bits = narrow(values[term.words[0]], terms.typeOf(term.words[0]));
    } else if (term.kind == Term::Kind::Op) {
      const auto [a, b, c] = term.words;
      values[id] = ir::evaluate(term.opcode, widened(terms.typeOf(term.operands().back())), widened(term.type),
                                values[a], values[b], values[c]);
      continue;
    }
    values[id] = widen(bits, term.type);
  }

  const Type type = terms.typeOf(mismatch.write.value);
  const uint64_t actual = values[mismatch.write.value];
  const uint64_t expected = values[mismatch.expected];
  if (!differ(actual, expected, type, trial)) return std::nullopt;
  const int64_t index = mismatch.write.index + gain(terms.slopes[mismatch.write.slope], trial.steps);
  Counterexample found{
      {}, {mismatch.tensor, index, narrow(actual, type)}, {mismatch.tensor, index, narrow(expected, type)}};
  for (const auto& [place, bits] : inputs) found.inputs.push_back({place.first, place.second, bits});
  return found;
}

}  // namespace

std::optional<Counterexample> refute(Algebra& algebra, const Mismatch& mismatch, std::span<const uint64_t> scalars) {
  Walker walker(algebra.terms(), algebra.effort());
  const std::span<const TermId> found = walker.under(std::array{mismatch.write.value, mismatch.expected});
  std::vector<TermId> ids(found.begin(), found.end());
  std::ranges::sort(ids);
  const Triple last{mismatch.extent[0] - 1, mismatch.extent[1] - 1, mismatch.extent[2] - 1};
  uint64_t seed = 0;
  for (const bool hasNaN : {false, true}) {
    for (const double scale : kScales) {
      for (int i = 0; i < kTrialsPerScale; ++i) {
        algebra.effort().spend(ids.size() * 16);
        const Trial trial{seed++, scale, i % 2 == 0 ? Triple{} : last, hasNaN};
        if (auto counterexample = attempt(algebra.terms(), ids, mismatch, scalars, trial)) return counterexample;
      }
    }
  }
  return std::nullopt;
}

}  // namespace rewarp::intent
