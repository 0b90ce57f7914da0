// Warp ops have no mask. They concern the lanes that are active, and a shuffle from any other gives garbage.
#pragma once

#include "device_types.h"

namespace ascend_model::simt {

enum class Shuffle : uint8_t { Index, Up, Down, Xor };

__attribute__((noinline)) inline int sourceOf(Shuffle kind, int64_t operand, int32_t width, int line) {
  if (width < 2 || width > warpSize || (width & (width - 1)) != 0)
    trap("simt_shuffle", "the shuffle on line %d has a width of %d, not 2, 4, 8, 16 or 32", line, width);
  if (operand < 0 || (kind == Shuffle::Xor && operand >= width))
    trap("simt_shuffle", "the shuffle on line %d has the lane %d for a width of %d", line, int(operand), width);
  const int64_t own = lane();
  const int64_t first = own - own % width;
  const int64_t source = kind == Shuffle::Index  ? first + operand % width
                         : kind == Shuffle::Up   ? own - operand
                         : kind == Shuffle::Down ? own + operand
                                                 : own ^ operand;
  return source >= first && source < first + width ? source : own;
}

template <typename T>
T shuffle(Shuffle kind, T value, int64_t operand, int32_t width, int line) {
  static_assert(__is_same(T, int32_t) || __is_same(T, uint32_t) || __is_same(T, int64_t) || __is_same(T, uint64_t) ||
                    __is_same(T, float) || __is_same(T, half) || __is_same(T, bfloat16_t),
                "the Ascend 950 has no shuffle of this type");
  uint64_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof(T));
  bits = meet(bits, sourceOf(kind, operand, width, line), line);
  __builtin_memcpy(&value, &bits, sizeof(T));
  return value;
}

}  // namespace ascend_model::simt

#define ASCEND_MODEL_SHUFFLE(name, kind, Operand)                                                       \
  template <typename T>                                                                                 \
  T name(T value, Operand operand, int32_t width = warpSize, int line = __builtin_LINE()) {             \
    return ascend_model::simt::shuffle(ascend_model::simt::Shuffle::kind, value, operand, width, line); \
  }
ASCEND_MODEL_SHUFFLE(asc_shfl, Index, int32_t)
ASCEND_MODEL_SHUFFLE(asc_shfl_up, Up, uint32_t)
ASCEND_MODEL_SHUFFLE(asc_shfl_down, Down, uint32_t)
ASCEND_MODEL_SHUFFLE(asc_shfl_xor, Xor, int32_t)
#undef ASCEND_MODEL_SHUFFLE

inline uint32_t asc_ballot(int32_t predicate, int line = __builtin_LINE()) {
  return ascend_model::simt::meet(predicate != 0, -1, line);
}

inline uint32_t asc_activemask(int line = __builtin_LINE()) { return asc_ballot(1, line); }
inline int32_t asc_any(int32_t predicate, int line = __builtin_LINE()) { return asc_ballot(predicate, line) != 0; }
inline int32_t asc_all(int32_t predicate, int line = __builtin_LINE()) { return asc_ballot(!predicate, line) == 0; }
