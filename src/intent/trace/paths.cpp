#include "intent/trace/paths.h"

#include <algorithm>
#include <vector>

#include "intent/trace/effort.h"

namespace rewarp::intent {
namespace {

using ir::Opcode;
using ir::Type;

constexpr size_t kMaxAtoms = 6;
constexpr size_t kMaxSteps = 200;

/// Decides formulas of a few comparisons, which it takes to be independent, by a row of 64 cases each.
class TruthTable {
 public:
  explicit TruthTable(const Terms& terms) : terms_(terms) {}

  bool isTooLarge() const { return isTooLarge_; }
  bool always(uint64_t row) const { return !isTooLarge_ && row == ~uint64_t{0}; }

  uint64_t row(TermId id) {
    constexpr uint64_t kAtoms[kMaxAtoms] = {0xaaaaaaaaaaaaaaaa, 0xcccccccccccccccc, 0xf0f0f0f0f0f0f0f0,
                                            0xff00ff00ff00ff00, 0xffff0000ffff0000, 0xffffffff00000000};
    const Term term = terms_[id];
    isTooLarge_ |= ++steps_ > kMaxSteps;
    if (isTooLarge_) return 0;
    if (term.kind == Term::Kind::Constant) return -term.bits();
    if (term.opcode == Opcode::And) return row(term.words[0]) & row(term.words[1]);
    if (term.opcode == Opcode::Or) return row(term.words[0]) | row(term.words[1]);
    if (term.opcode == Opcode::Xor) return row(term.words[0]) ^ row(term.words[1]);
    const size_t position = std::ranges::find(atoms_, id) - atoms_.begin();
    if (position == atoms_.size()) atoms_.push_back(id);
    isTooLarge_ |= position == kMaxAtoms;
    return isTooLarge_ ? 0 : kAtoms[position];
  }

 private:
  const Terms& terms_;
  std::vector<TermId> atoms_;
  size_t steps_ = 0;
  bool isTooLarge_ = false;
};

/// What `id` is the negation of, if it is one.
TermId negated(const Terms& terms, TermId id) {
  const Term term = terms[id];
  const Term mask = terms[term.opcode == Opcode::Xor ? term.words[1] : kNoTerm];
  return mask.kind == Term::Kind::Constant && mask.bits() == 1 ? term.words[0] : kNoTerm;
}

}  // namespace

TermId branchPath(Terms& terms, TermId path, TermId condition, bool taken) {
  if (condition == kUndefined) throw GiveUp("a branch depends on memory that was never written");
  if (!taken) {
    const TermId plain = negated(terms, condition);
    condition = plain != kNoTerm ? plain : terms.apply(Opcode::Xor, Type::I1, condition, terms.constant(Type::I1, 1));
  }
  if (path == kAlways) return condition;
  const TermId both = terms.apply(Opcode::And, Type::I1, path, condition);
  TruthTable table(terms);
  table.row(both);
  if (table.isTooLarge()) throw GiveUp("a branch depends on the data, and is not a choice between values");
  return both;
}

TermId joinPaths(Terms& terms, TermId a, TermId b) {
  TruthTable table(terms);
  const uint64_t either = table.row(a) | table.row(b);
  if (table.always(either)) return kAlways;
  const Term first = terms[a];
  if (first.opcode == Opcode::And && table.row(first.words[0]) == either && !table.isTooLarge()) return first.words[0];
  return terms.apply(Opcode::Or, Type::I1, a, b);
}

TermId choose(Terms& terms, TermId condition, TermId chosen, TermId otherwise) {
  if (chosen == otherwise) return chosen;
  if (condition == kUndefined) return kUndefined;
  if (const TermId plain = negated(terms, condition)) return choose(terms, plain, otherwise, chosen);
  const Type type = terms.typeOf(chosen == kUndefined ? otherwise : chosen);
  return terms.apply(Opcode::Select, type, condition, chosen, terms.reinterpret(otherwise, type));
}

TermId storeOnPath(Terms& terms, TermId path, TermId value, TermId old) {
  TruthTable table(terms);
  const auto rest = [&](const auto& self, TermId id, uint64_t covered) -> TermId {
    const Term term = terms[id];
    if (term.opcode != Opcode::Select || table.isTooLarge()) return id;
    const auto [condition, chosen, otherwise] = term.words;
    const uint64_t row = table.row(condition);
    if (table.always(covered | row)) return self(self, chosen, covered);
    if (table.always(covered | ~row)) return self(self, otherwise, covered);
    const TermId a = self(self, chosen, covered | ~row);
    const TermId b = self(self, otherwise, covered | row);
    return a == chosen && b == otherwise ? id : choose(terms, condition, a, b);
  };
  return choose(terms, path, value, rest(rest, old, table.row(path)));
}

}  // namespace rewarp::intent
