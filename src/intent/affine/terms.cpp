#include "intent/affine/terms.h"

#include "intent/affine/algebra.h"

namespace rewarp::intent::affine {
namespace {

using ir::Opcode;
using ir::Type;

/// Terms are walked by recursion, so this bounds the stack too.
constexpr size_t kMaxTerms = 6000;

}  // namespace

TermId Terms::add(Term term) {
  if (terms_.size() == kMaxTerms) giveUp("the kernel is too long");
  term.location = location;
  terms_.push_back(std::move(term));
  return terms_.size() - 1;
}

TermId Terms::opaque(Type type, std::string_view reason) {
  return add({.kind = Term::Kind::Opaque, .type = type, .reason = reason});
}

std::optional<uint64_t> Terms::bitsOf(TermId id) const {
  return terms_[id].kind == Term::Kind::Constant ? std::optional(terms_[id].immediate) : std::nullopt;
}

TermId Terms::plain(Opcode opcode, Type type, std::vector<TermId> operands) {
  return add({.kind = Term::Kind::Map, .type = type, .opcode = opcode, .operands = std::move(operands)});
}

TermId Terms::map(Opcode opcode, Type type, std::vector<TermId> operands) {
  if (opcode == Opcode::Select && operands[1] == operands[2]) return operands[1];
  const bool movesBits = opcode == Opcode::Bitcast || opcode == Opcode::Trunc;
  if (movesBits && type != Type::Ptr && terms_[operands[0]].type != Type::Ptr) return extract(operands[0], 0, type);
  return plain(opcode, type, std::move(operands));
}

TermId Terms::cast(TermId id, Type type) {
  const Term& term = terms_[id];
  if (term.type == type) return id;
  if (term.is(Opcode::Bitcast)) return cast(term.operands[0], type);
  if (term.is(Opcode::Select))
    return plain(Opcode::Select, type, {term.operands[0], cast(term.operands[1], type), cast(term.operands[2], type)});
  return bitsOf(id) ? constant(type, term.immediate) : plain(Opcode::Bitcast, type, {id});
}

TermId Terms::extract(TermId id, uint32_t offset, Type type) {
  const Term& term = terms_[id];
  if (bitWidth(term.type) == bitWidth(type)) return cast(id, type);
  if (bitsOf(id)) return constant(type, term.immediate >> offset);
  if (term.kind == Term::Kind::Map) {
    if (const std::optional<TermId> found = extractFromOperands(term, offset, type)) return *found;
  }
  const Type whole = integerLike(term.type);
  TermId bits = cast(id, whole);
  if (offset != 0) bits = plain(Opcode::LShr, whole, {bits, constant(whole, offset)});
  return cast(plain(Opcode::Trunc, integerLike(type), {bits}), type);
}

std::optional<TermId> Terms::extractFromOperands(const Term& term, uint32_t offset, Type type) {
  const TermId first = term.operands.front();
  const uint32_t width = bitWidth(terms_[first].type);
  const uint32_t end = offset + bitWidth(type);
  const std::optional<uint64_t> second = bitsOf(term.operands.back());
  switch (term.opcode) {
    case Opcode::ZExt:
      if (offset >= width) return constant(type, 0);
      [[fallthrough]];
    case Opcode::SExt:
    case Opcode::Trunc:
    case Opcode::Bitcast:
      if (end <= width) return extract(first, offset, type);
      break;
    case Opcode::Shl:
      if (second >= end) return constant(type, 0);
      if (second && *second <= offset) return extract(first, offset - *second, type);
      break;
    case Opcode::LShr:
    case Opcode::AShr:
      if (second && *second <= width - end) return extract(first, offset + *second, type);
      break;
    case Opcode::And:
      if (second && (*second >> offset & allOnes(type)) == 0) return constant(type, 0);
      if (second && (~*second >> offset & allOnes(type)) == 0) return extract(first, offset, type);
      break;
    case Opcode::Or: {
      const TermId left = extract(first, offset, type);
      const TermId right = extract(term.operands[1], offset, type);
      if (bitsOf(left) == 0 || bitsOf(right) == 0) return bitsOf(left) == 0 ? right : left;
      break;
    }
    default: break;
  }
  return std::nullopt;
}

TermId Terms::pack(const std::vector<TermId>& parts, Type type) {
  if (parts.size() == 1) return cast(parts.front(), type);
  const Type whole = integerLike(type);
  const Type part = integerLike(terms_[parts.front()].type);
  TermId word = plain(Opcode::ZExt, whole, {cast(parts.front(), part)});
  for (size_t i = 1; i < parts.size(); ++i) {
    const TermId wide = plain(Opcode::ZExt, whole, {cast(parts[i], part)});
    word = plain(Opcode::Or, whole, {word, plain(Opcode::Shl, whole, {wide, constant(whole, i * bitWidth(part))})});
  }
  return cast(word, type);
}

}  // namespace rewarp::intent::affine
