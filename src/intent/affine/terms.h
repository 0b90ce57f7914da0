#pragma once

#include <deque>
#include <string_view>
#include <vector>

#include "intent/plan/size.h"
#include "ir/kernel.h"

namespace rewarp::intent::affine {

using TermId = uint32_t;

/// A value of one thread, as an expression of its indices and of memory before the launch.
struct Term {
  enum class Kind : uint8_t {
    Constant,   ///< Has the bits `immediate`.
    Parameter,  ///< The kernel's parameter `immediate`.
    Index,      ///< `size`, which is an index or an extent of the launch, wrapped to the type.
    Load,       ///< The element `size` of the tensor `immediate`.
    Map,        ///< The pure op `opcode` of `operands`.
    Fold,       ///< Its operand folded with `opcode`, as the index `immediate` runs below `size`.
    Opaque,     ///< A proof that needs it ends, for `reason`.
  };

  Kind kind = Kind::Constant;
  ir::Type type = ir::Type::I32;
  ir::Opcode opcode = ir::Opcode::Constant;
  std::vector<TermId> operands;  ///< They were made earlier.
  uint64_t immediate = 0;
  Size size;
  std::string_view reason;
  ir::Location location;

  bool is(ir::Opcode wanted) const { return kind == Kind::Map && opcode == wanted; }
};

class Terms {
 public:
  /// Given to each new term.
  ir::Location location;

  const Term& operator[](TermId id) const { return terms_[id]; }
  TermId next() const { return terms_.size(); }

  TermId add(Term term);
  TermId constant(ir::Type type, uint64_t bits) { return add({.type = type, .immediate = bits & allOnes(type)}); }
  TermId opaque(ir::Type type, std::string_view reason);
  /// Undoes the packing of elements into words, so that what is left is in the elements' own types.
  TermId map(ir::Opcode opcode, ir::Type type, std::vector<TermId> operands);
  /// The bits of a term from `offset` up, as `type`.
  TermId extract(TermId id, uint32_t offset, ir::Type type);
  /// The first part is lowest.
  TermId pack(const std::vector<TermId>& parts, ir::Type type);

  std::optional<uint64_t> bitsOf(TermId id) const;

 private:
  TermId plain(ir::Opcode opcode, ir::Type type, std::vector<TermId> operands);
  TermId cast(TermId id, ir::Type type);
  std::optional<TermId> extractFromOperands(const Term& term, uint32_t offset, ir::Type type);

  std::deque<Term> terms_;
};

}  // namespace rewarp::intent::affine
