#include "intent/propose/footprint.h"

#include <algorithm>
#include <iterator>
#include <unordered_map>

namespace rewarp::intent {
namespace {

using enum ir::Opcode;

constexpr size_t kMaxUniforms = 16;
constexpr size_t kMaxNearTerms = 64;

/// The element that a term is, converted or scaled, if it is one.
TermId elementOf(const Terms& terms, TermId id) {
  const Term term = terms[id];
  if (term.opcode == FConvert || (term.opcode == FMul && terms[term.words[1]].isUniform)) {
    return elementOf(terms, term.words[0]);
  }
  if (term.opcode == FMul && terms[term.words[0]].isUniform) return elementOf(terms, term.words[1]);
  return term.kind == Term::Kind::Element ? id : kNoTerm;
}

std::unordered_map<TermId, Footprint::Group> factorsAmong(const Terms& terms, std::span<const TermId> ids) {
  std::unordered_map<TermId, Footprint::Group> sides;
  for (const TermId id : ids) {
    const Term term = terms[id];
    if (term.opcode != FMul && term.opcode != Fma) continue;
    const TermId left = elementOf(terms, term.words[0]);
    const TermId right = elementOf(terms, term.words[1]);
    if (left != kNoTerm && right != kNoTerm) sides.insert({{left, 1}, {right, 2}});
  }
  return sides;
}

/// The elements near the root that are under no extremum, root or divisor, the nearest first.
std::vector<TermId> plainElements(const Terms& terms, TermId root) {
  std::vector<TermId> found{root};
  for (size_t next = 0; next < found.size() && found.size() < kMaxNearTerms; ++next) {
    const Term term = terms[found[next]];
    if (std::ranges::count(std::array{Select, FMax, Sqrt, Rsqrt, Log}, term.opcode) != 0) continue;
    std::ranges::copy(term.opcode == FDiv ? term.operands().first(1) : term.operands(), std::back_inserter(found));
  }
  std::erase_if(found, [&](TermId id) { return terms[id].kind != Term::Kind::Element; });
  return found;
}

}  // namespace

Footprint::Footprint(const Terms& terms, Walker& walker, TermId root, Grouping grouping) {
  const std::span<const TermId> all = walker.under(root);
  auto sides = factorsAmong(terms, grouping == Grouping::ByFactor ? all : all.first(0));
  const auto groupOf = [&](TermId id) { return grouping == Grouping::ByFactor ? sides[id] : terms[id].parameter(); };
  for (const TermId id : plainElements(terms, root)) nearest.try_emplace(groupOf(id), id);
  for (const TermId id : all) {
    const Term term = terms[id];
    if (term.kind == Term::Kind::Element) {
      elements[groupOf(id)].push_back(id);
      nearest.try_emplace(groupOf(id), id);
    } else if (term.isUniform && isFloat(term.type)) {
      if (term.kind == Term::Kind::Scalar || uniforms.size() < kMaxUniforms) uniforms.push_back(id);
    } else {
      hasRoot |= term.opcode == Sqrt || term.opcode == Rsqrt || term.opcode == Pow;
    }
  }
  const auto index = [&](TermId id) { return terms[id].index(); };
  for (auto& [group, ids] : elements) {
    std::ranges::sort(ids, {}, index);
    ids.erase(std::ranges::unique(ids, {}, index).begin(), ids.end());
  }
}

}  // namespace rewarp::intent
