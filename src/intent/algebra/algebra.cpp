// What is kept for each term. laws.cpp has the values themselves.

#include "intent/algebra/algebra.h"

#include <algorithm>

#include "intent/algebra/field.h"

namespace rewarp::intent {

using ir::Opcode;

Algebra::Algebra(Terms& terms, Effort& effort) : terms_(terms), effort_(effort) {
  for (TermId id = 0; id < terms.size(); ++id) {
    const Term term = terms[id];
    hasExponentials_ |= term.opcode == Opcode::Exp || term.opcode == Opcode::Exp2;
    hasDoubles_ |= term.kind == Term::Kind::Element && term.type == ir::Type::F64;
  }
  entries_.reserve(terms.size() + terms.size() / 4);
  if (!hasExponentials_) return;
  powers_.resize(sizeof(uint64_t));
  uint64_t base = 4;
  for (auto& row : powers_) {
    row[0] = 1;
    for (size_t i = 1; i < row.size(); ++i) row[i] = Values::multiply(row[i - 1], base);
    base = Values::multiply(row.back(), base);
  }
}

bool Algebra::isFinite(TermId id) { return value(id) < Values::kModulus; }

void Algebra::addEntry() {
  effort_.spend(1);
  const auto id = static_cast<TermId>(entries_.size());
  const Term term = terms_[id];
  const Residue residue = evaluate(id, term);
  Entry entry = shapeOf(term);
  entry.value = residue.value;
  entry.isPositive = hasExponentials_ && residue.value != 0 && residue.value < Values::kModulus && isPositive(term);
  degree_ = std::max(degree_, entry.degree);
  entries_.push_back(entry);
  if (hasExponentials_) exponents_.push_back(residue.exponent);
}

Algebra::Entry Algebra::shapeOf(const Term& term) const {
  if (term.kind == Term::Kind::Constant) return {.mayCancel = signExtend(term.bits(), term.type) < 0};
  if (term.kind != Term::Kind::Op) return {.degree = 1};
  const Entry& a = entries_[term.words[0]];
  const Entry& b = term.words[1] != kNoTerm ? entries_[term.words[1]] : Entry{};
  const auto sum = [](const Entry& x, const Entry& y) -> Entry {
    const bool isFraction = x.isFraction || y.isFraction;
    return {0, isFraction ? x.degree + y.degree : std::max(x.degree, y.degree), isFraction, x.mayCancel || y.mayCancel};
  };
  const bool dropsOne = (a.value == 0 || b.value == 0) && a.degree + b.degree > 0;
  const Entry product{0, a.degree + b.degree, a.isFraction || b.isFraction, a.mayCancel || b.mayCancel || dropsOne};
  Entry shape{.degree = 1};
  switch (term.opcode) {
    case Opcode::FAdd: return sum(a, b);
    case Opcode::FMul: return product;
    case Opcode::Fma: return sum(product, entries_[term.words[2]]);
    case Opcode::FConvert: return a;
    case Opcode::FNeg:
    case Opcode::FSub:
    case Opcode::Add:
    case Opcode::Sub: shape = sum(a, b); break;
    case Opcode::Mul: shape = product; break;
    case Opcode::FDiv: shape = {0, product.degree, a.isFraction || b.degree > 0}; break;
    case Opcode::Sqrt:
    case Opcode::Rsqrt: shape.isFraction = true; break;
    case Opcode::Pow: shape = {0, 2 * a.degree + 1, true}; break;
    case Opcode::Select: shape = sum(b, entries_[term.words[2]]); break;
    default: break;
  }
  shape.mayCancel = true;
  return shape;
}

/// For a term whose value is finite and not zero.
bool Algebra::isPositive(const Term& term) const {
  if (term.kind == Term::Kind::Constant) return isFloat(term.type) && decodeFloat(term.bits(), term.type) > 0;
  const auto isNotNegative = [&](TermId id) { return entries_[id].isPositive || entries_[id].value == 0; };
  switch (term.opcode) {
    case Opcode::Exp:
    case Opcode::Exp2: return true;
    case Opcode::FAdd:
    case Opcode::FMul:
    case Opcode::Fma:
    case Opcode::FConvert: return std::ranges::all_of(term.operands(), isNotNegative);
    default: return false;
  }
}

double Algebra::errorProbability() const {
  return (double{degree_} + terms_.size()) / static_cast<double>(Exponents::kModulus);
}

uint64_t Algebra::leafHash(const Term& term) const {
  return mix(term.words[0] | uint64_t{static_cast<uint8_t>(term.kind)} << 32, term.bits());
}

bool Algebra::identical(TermId a, TermId b) {
  while (structures_.size() <= std::max(a, b)) {
    effort_.spend(1);
    const Term term = terms_[structures_.size()];
    std::array<uint64_t, 3> parts{term.kind == Term::Kind::Op ? 0 : leafHash(term)};
    std::ranges::transform(term.operands(), parts.begin(), [&](TermId id) { return structures_[id]; });
    if ((has(term.opcode, ir::Commutative) || term.opcode == Opcode::Fma) && parts[0] > parts[1]) {
      std::swap(parts[0], parts[1]);
    }
    const uint64_t op = static_cast<uint64_t>(term.opcode) << 8 | static_cast<uint8_t>(term.type);
    structures_.push_back(mix(mix(op, parts[0]), mix(parts[1], parts[2])));
  }
  return structures_[a] == structures_[b];
}

void Algebra::truncate(TermId size) {
  const auto shorten = [&](auto& list) { list.resize(std::min<size_t>(list.size(), size)); };
  shorten(entries_);
  shorten(exponents_);
  shorten(structures_);
  for (auto* ids : {&infinityTests_, &selectedExtrema_}) std::erase_if(*ids, [&](TermId id) { return id >= size; });
  terms_.truncate(size);
}

}  // namespace rewarp::intent
