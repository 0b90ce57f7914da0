#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "intent/trace/box.h"
#include "ir/kernel.h"

namespace rewarp::intent {

/// An index into Terms. An operand's is lower than its user's.
using TermId = uint32_t;
inline constexpr TermId kNoTerm = 0;
inline constexpr TermId kUndefined = 1;

/// A value as an expression of what the tensors held before the launch.
struct Term {
  enum class Kind : uint8_t { Undefined, Constant, Scalar, Element, Op };

  Kind kind = Kind::Undefined;
  ir::Opcode opcode = ir::Opcode::Undef;
  ir::Type type = ir::Type::I32;
  bool isUniform = false;  ///< It depends on no tensor.
  uint32_t site = 0;       ///< Index into Terms::locations.
  /// An op's operands. The other kinds pack their fields here, since a proof has millions of terms.
  std::array<uint32_t, 3> words{};

  std::span<const TermId> operands() const {
    return {words.data(), kind == Kind::Op ? infoOf(opcode).operands.size() : 0};
  }
  uint64_t bits() const { return words[1] | uint64_t{words[2]} << 32; }
  uint32_t parameter() const { return words[0] & 0xffff; }
  /// An element's index in the first block of its box, and how that grows from there.
  int64_t index() const { return static_cast<int64_t>(bits()); }
  SlopeId slope() const { return words[0] >> 16; }
  bool isZero() const { return kind == Kind::Constant && bits() == 0; }
};

/// The terms of a proof.
class Terms {
 public:
  Terms() : terms_(kUndefined + 1) {}

  Slopes slopes;
  std::vector<ir::Location> locations{{}};
  uint32_t site = 0;  ///< Given to each new term.

  /// By value, since any new term may move the others.
  Term operator[](TermId id) const { return terms_[id]; }
  ir::Type typeOf(TermId id) const { return terms_[id].type; }
  ir::Location locationOf(TermId id) const { return locations[terms_[id].site]; }
  TermId size() const { return terms_.size(); }
  /// With what the algebra will keep for each, and the slack of growing.
  uint64_t bytes() const { return uint64_t{size()} * 64; }
  void truncate(TermId size) { terms_.resize(size); }

  TermId constant(ir::Type type, uint64_t bits);
  TermId scalar(uint32_t parameter, ir::Type type) { return leaf(Term::Kind::Scalar, type, parameter, 0); }
  TermId element(uint32_t tensor, ir::Type type, int64_t index, SlopeId slope) {
    return leaf(Term::Kind::Element, type, tensor | uint32_t{slope} << 16, index);
  }
  void setSlope(TermId element, SlopeId slope) {
    terms_[element].words[0] = terms_[element].parameter() | uint32_t{slope} << 16;
  }

  TermId apply(ir::Opcode opcode, ir::Type type, TermId a, TermId b = kNoTerm, TermId c = kNoTerm) {
    const auto uniform = [&](TermId id) { return id == kNoTerm || terms_[id].isUniform; };
    return push({Term::Kind::Op, opcode, type, uniform(a) && uniform(b) && uniform(c), site, {a, b, c}});
  }

  /// The same bits as another type of that width.
  TermId reinterpret(TermId id, ir::Type type);
  /// As many bits as `type` has, from bit `offset` on. This undoes the packing of vectors into wide integers.
  TermId extract(TermId id, uint32_t offset, ir::Type type);

 private:
  TermId push(const Term& term) {
    terms_.push_back(term);
    return size() - 1;
  }
  TermId leaf(Term::Kind kind, ir::Type type, uint32_t word, uint64_t bits) {
    const std::array words{word, static_cast<uint32_t>(bits), static_cast<uint32_t>(bits >> 32)};
    return push({kind, ir::Opcode::Undef, type, kind != Term::Kind::Element, site, words});
  }
  /// A term that there already is for those bits, or a constant. It may be of a floating type.
  std::optional<TermId> piece(TermId id, uint32_t offset, ir::Type type);

  std::vector<Term> terms_;
  std::unordered_map<uint64_t, TermId> constants_;  ///< A hint, by a hash of the type and the bits.
};

}  // namespace rewarp::intent
