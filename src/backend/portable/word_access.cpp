#include "backend/portable/word_access.h"

#include <bit>

#include "backend/portable/expand_accesses.h"
#include "backend/simt/patterns.h"
#include "ir/memory.h"

namespace rewarp::portable {

using namespace ir;
using enum Opcode;

namespace {

/// A value at an offset: in part of a word, in a whole one, or in two.
class Place {
 public:
  Place(Builder& b, Type type, Access access, const Array& array, Value offset)
      : b_(b),
        type_(type),
        access_(access),
        word_(array.word),
        isPrivate_(array.kind == Array::Kind::Local),
        index_(b.withConstant(LShr, offset, std::countr_zero(sizeOf(word_)))),
        offset_(offset) {
    if (isPrivate_) access_ = {};
    access_.alignment = sizeOf(word_);
  }

  Value load() {
    const Value first = b_.load(word_, address(), access_);
    if (sizeOf(type_) < sizeOf(word_)) return field().extract(b_, first);
    if (sizeOf(type_) == sizeOf(word_)) return simt::fromBits(b_, first, type_);
    const Value high = b_.withConstant(Shl, simt::toBits(b_, b_.load(word_, address(1), access_)), 32);
    return simt::fromBits(b_, b_.emit(Or, {simt::toBits(b_, first), high}), type_);
  }

  void store(Value value) {
    if (sizeOf(type_) == sizeOf(word_)) {
      b_.access(Store, {address(), simt::toBits(b_, value, word_)}, access_);
    } else if (sizeOf(type_) > sizeOf(word_)) {
      const Value bits = simt::toBits(b_, value);
      b_.access(Store, {address(), simt::lowHalf(b_, bits)}, access_);
      b_.access(Store, {address(1), simt::highHalf(b_, bits)}, access_);
    } else if (isPrivate_) {
      b_.access(Store, {address(), field().insert(b_, b_.load(word_, address(), access_), value)}, access_);
    } else {
      // Other threads may be storing the rest of the word. Each bit goes straight to its new value, so that threads
      // which store the same value never undo it for one another.
      const BitField part = field();
      const Value placed = part.place(b_, value);
      b_.access(AtomicAnd, {address(), b_.emit(Or, {part.others(b_), placed})}, atomic());
      b_.access(AtomicOr, {address(), placed}, atomic());
    }
  }

  Value modify(Opcode opcode, std::span<const Value> operands) {
    if (isPrivate_) {
      const Value old = load();
      store(applyAtomic(b_, opcode, old, operands));
      return old;
    }
    if (type_ == word_) {
      std::vector<Value> all{address()};
      all.insert(all.end(), operands.begin(), operands.end());
      return b_.access(opcode, all, atomic());
    }
    const BitField part = field();
    return part.extract(b_, simt::updateAtomically(b_, address(), word_, atomic(), [&](Builder& in, Value old) {
                          return part.insert(in, old, applyAtomic(in, opcode, part.extract(in, old), operands));
                        }));
  }

 private:
  Access atomic() const { return {.alignment = sizeOf(word_), .order = Order::Relaxed, .scope = access_.scope}; }
  Value address(uint32_t further = 0) { return b_.emit(SharedPointer, {b_.withConstant(Add, index_, further)}); }

  BitField field() {
    const Value within = b_.withConstant(And, offset_, sizeOf(word_) - 1);
    return {type_, simt::toBits(b_, b_.withConstant(Shl, within, 3), word_)};
  }

  Builder& b_;
  const Type type_;
  Access access_;
  const Type word_;
  const bool isPrivate_;
  const Value index_;
  const Value offset_;
};

/// Sends the accesses that `append` makes to the array.
template <typename Append>
Value inArray(Builder& b, Array& array, size_t number, const Append& append) {
  Kernel& kernel = b.kernel();
  const size_t first = kernel.opCount();
  const Value result = append();
  for (auto i = static_cast<uint32_t>(first); i < kernel.opCount(); ++i) {
    Op& op = kernel[OpId{i}];
    if (!op.has(Reads | Writes)) continue;
    op.immediate = immediateOfArray(number);
    array.isWritten |= op.has(Writes);
    array.isAtomic |= !isPlainAccess(op);
  }
  return result;
}

}  // namespace

Value loadWords(Builder& b, Type type, Access access, Array& array, size_t number, Value offset) {
  return inArray(b, array, number, [&] { return Place(b, type, access, array, offset).load(); });
}

Value accessWords(Builder& b, const Op& op, Array& array, size_t number, Value offset) {
  return inArray(b, array, number, [&] {
    Place place(b, accessType(b.kernel(), op), op.access, array, offset);
    if (op.opcode == Load) return place.load();
    if (op.opcode != Store) return place.modify(op.opcode, std::span(op.operands).subspan(1));
    place.store(op.operands[1]);
    return Value{};
  });
}

}  // namespace rewarp::portable
