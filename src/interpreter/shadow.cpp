#include "interpreter/shadow.h"

#include "ir/evaluate.h"

namespace rewarp::interpreter {

uint64_t undefinedBits(ir::Opcode opcode, ir::Type type, ir::Type resultType, PartialBits a, PartialBits b) {
  using enum ir::Opcode;
  const auto ones = [](PartialBits x) { return x.value ? *x.value & ~x.undefined : 0; };
  const auto zeros = [](PartialBits x) { return x.value ? ~*x.value & ~x.undefined : 0; };
  const uint64_t all = allOnes(resultType);
  const uint64_t either = a.undefined | b.undefined;
  // A carry takes doubt upwards, and never down.
  const uint64_t carried = (either | -either) & all;
  if (either == 0) return 0;

  switch (opcode) {
    case And: return either & ~zeros(a) & ~zeros(b);
    case Or: return either & ~ones(a) & ~ones(b);
    case Xor: return either;
    case Add:
    case Sub: return carried;
    case Mul: return zeros(a) == UINT64_MAX || zeros(b) == UINT64_MAX ? 0 : carried;
    case Eq:
    case Ne: return ((ones(a) & zeros(b)) | (zeros(a) & ones(b))) != 0 ? 0 : all;
    case Shl:
    case LShr:
    case AShr: return b.value && b.undefined == 0 ? ir::evaluate(opcode, type, type, a.undefined, *b.value) : all;
    case BitReverse:
    case Trunc:
    case ZExt:
    case SExt:
    case Bitcast: return ir::evaluate(opcode, type, resultType, a.undefined);
    default: return all;
  }
}

}  // namespace rewarp::interpreter
