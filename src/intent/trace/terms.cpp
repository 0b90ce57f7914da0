#include "intent/trace/terms.h"

namespace rewarp::intent {

using ir::Opcode;
using ir::Type;

TermId Terms::constant(Type type, uint64_t bits) {
  TermId& id = constants_[bits * 31 + static_cast<uint8_t>(type)];
  const bool fits =
      id < size() && terms_[id].kind == Term::Kind::Constant && terms_[id].type == type && terms_[id].bits() == bits;
  return fits ? id : id = leaf(Term::Kind::Constant, type, 0, bits);
}

TermId Terms::reinterpret(TermId id, Type type) {
  const Term term = terms_[id];
  if (term.type == type || id == kUndefined) return id;
  if (term.kind == Term::Kind::Constant) return constant(type, term.bits());
  if (term.opcode == Opcode::Bitcast) return reinterpret(term.words[0], type);
  if (type == Type::F32) {
    // A bfloat16 is widened by a shift.
    const std::optional<TermId> low = piece(id, 0, Type::I16);
    const std::optional<TermId> high = piece(id, 16, Type::I16);
    if (low && high && terms_[*low].isZero() && typeOf(*high) == Type::BF16)
      return apply(Opcode::FConvert, type, *high);
  }
  return apply(Opcode::Bitcast, type, id);
}

TermId Terms::extract(TermId id, uint32_t offset, Type type) {
  if (id == kUndefined) return id;
  if (const std::optional<TermId> found = piece(id, offset, type)) return *found;
  const Type whole = integerLike(typeOf(id));
  id = reinterpret(id, whole);
  if (offset != 0) id = apply(Opcode::LShr, whole, id, constant(whole, offset));
  return apply(Opcode::Trunc, type, id);
}

std::optional<TermId> Terms::piece(TermId id, uint32_t offset, Type type) {
  const Term term = terms_[id];
  const uint64_t width = bitWidth(term.type);
  const uint64_t end = offset + bitWidth(type);
  if (offset >= width) return constant(type, 0);
  if (end > width) return std::nullopt;
  if (term.kind == Term::Kind::Constant) return constant(type, term.bits() >> offset & allOnes(type));
  if (term.opcode == Opcode::Bitcast) return piece(term.words[0], offset, type);
  if (end - offset == width) return id;
  if (term.kind != Term::Kind::Op) return std::nullopt;

  const auto [a, b, unused] = term.words;
  const bool byConstant = terms_[b].kind == Term::Kind::Constant && terms_[b].bits() < width;
  switch (term.opcode) {
    case Opcode::ZExt:
    case Opcode::Trunc: return piece(a, offset, type);
    case Opcode::LShr: return byConstant ? piece(a, offset + terms_[b].bits(), type) : std::nullopt;
    case Opcode::Shl:
      if (byConstant && end <= terms_[b].bits()) return constant(type, 0);
      return byConstant && offset >= terms_[b].bits() ? piece(a, offset - terms_[b].bits(), type) : std::nullopt;
    case Opcode::Or:
    case Opcode::And: {
      const std::optional<TermId> sides[] = {piece(a, offset, type), piece(b, offset, type)};
      const uint64_t neutral = term.opcode == Opcode::Or ? 0 : allOnes(type);
      for (const int side : {0, 1}) {
        if (!sides[side] || terms_[*sides[side]].kind != Term::Kind::Constant) continue;
        if (terms_[*sides[side]].bits() == neutral) return sides[1 - side];
        if (terms_[*sides[side]].bits() == (neutral ^ allOnes(type))) return sides[side];
      }
      return std::nullopt;
    }
    default: return std::nullopt;
  }
}

}  // namespace rewarp::intent
