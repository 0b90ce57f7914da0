#include "intent/algebra/float_classes.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace rewarp::intent {
namespace {

using ir::Opcode;

/// Zero, subnormal, normal, infinite and two kinds of NaN.
constexpr int kMaxRanges = 6;

struct Ranges {
  TermId value = kNoTerm;
  std::vector<std::pair<uint64_t, uint64_t>> bounds;  ///< The end is excluded.
};

bool hasConstant(const Terms& terms, const Term& term, Opcode opcode) {
  return term.opcode == opcode && terms[term.words[1]].kind == Term::Kind::Constant;
}

bool addRanges(const Terms& terms, const Term& test, int depth, Ranges& ranges) {
  if (test.opcode == Opcode::Or && depth > 0) {
    return addRanges(terms, terms[test.words[0]], depth - 1, ranges) &&
           addRanges(terms, terms[test.words[1]], depth - 1, ranges);
  }
  if (!hasConstant(terms, test, Opcode::ULt)) return false;
  const Term offset = terms[test.words[0]];
  const bool isShifted = hasConstant(terms, offset, Opcode::Add);
  const Term magnitude = isShifted ? terms[offset.words[0]] : offset;
  const uint64_t all = allOnes(magnitude.type);
  if (!hasConstant(terms, magnitude, Opcode::And) || terms[magnitude.words[1]].bits() != all / 2) return false;
  const Term bits = terms[magnitude.words[0]];
  if (bits.opcode != Opcode::Bitcast || (ranges.value != kNoTerm && ranges.value != bits.words[0])) return false;

  const uint64_t low = isShifted ? -terms[offset.words[1]].bits() & all : 0;
  const uint64_t count = terms[test.words[1]].bits();
  ranges.value = bits.words[0];
  ranges.bounds.emplace_back(low, low + count);
  return count <= all - low;
}

}  // namespace

std::optional<ClassTest> asClassTest(const Terms& terms, TermId condition) {
  Ranges ranges;
  if (terms.typeOf(condition) != ir::Type::I1 || !addRanges(terms, terms[condition], kMaxRanges, ranges) ||
      !isFloat(terms.typeOf(ranges.value))) {
    return std::nullopt;
  }
  const uint64_t infinity = encodeFloat(INFINITY, terms.typeOf(ranges.value));
  std::ranges::sort(ranges.bounds);
  if (ranges.bounds.front().first >= infinity) return ClassTest{ranges.value, false};
  uint64_t covered = 0;
  for (const auto& [low, end] : ranges.bounds) covered = low <= covered ? std::max(covered, end) : covered;
  return covered >= infinity ? std::optional(ClassTest{ranges.value, true}) : std::nullopt;
}

}  // namespace rewarp::intent
