// Intrinsics that treat a word as two halfwords or four bytes, and the three-way minima and maxima.
#pragma once

#include "../vector_types.h"
#include "bits.h"
#include "integer.h"

namespace __rewarp {

/// The elements of a word, each of which an int holds with room to spare.
template <int kCount, bool kSigned>
struct Packed {
  static constexpr int kBits = 32 / kCount, kMask = (1 << kBits) - 1;
  static constexpr int kLow = kSigned ? -(1 << (kBits - 1)) : 0, kHigh = kLow + kMask;

  __device__ static int at(unsigned word, int i) { return (((word >> i * kBits) & kMask) ^ -kLow) + kLow; }
  __device__ static int saturate(int n) { return min(max(n, kLow), kHigh); }

  template <class Function>
  __device__ static unsigned map(unsigned a, unsigned b, Function function) {
    auto place = [&](int i) { return i < kCount ? unsigned(function(at(a, i), at(b, i)) & kMask) << i * kBits : 0; };
    return place(0) | place(1) | place(2) | place(3);
  }

  __device__ static unsigned sum(unsigned word) {
    return kCount == 2 ? at(word, 0) + at(word, 1) : at(word, 0) + at(word, 1) + at(word, 2) + at(word, 3);
  }
};

/// Adds to `sum` the products of the elements of `a` with as many bytes of `b`, from byte `first` on.
template <int kCount, bool kSigned>
__device__ unsigned dotProduct(unsigned a, unsigned b, int first, unsigned sum) {
  auto product = [=](int i) {
    return i < kCount ? Packed<kCount, kSigned>::at(a, i) * Packed<4, kSigned>::at(b, first + i) : 0;
  };
  return sum + product(0) + product(1) + product(2) + product(3);
}

}  // namespace __rewarp

// Templates, so that the many files that call none of these do not pay for instantiating them all.
#define __REWARP_OF_COUNT(name, count, isSigned, result)                \
  template <class Word = __rewarp::Packed<count, isSigned>>             \
  __device__ unsigned __v##name##count(unsigned left, unsigned right) { \
    return Word::map(left, right, [](int a, int b) { return result; }); \
  }
#define __REWARP_PACKED(name, isSigned, result) \
  __REWARP_OF_COUNT(name, 2, isSigned, result) __REWARP_OF_COUNT(name, 4, isSigned, result)
#define __REWARP_BOTH_SIGNS(name, infix, result) \
  __REWARP_PACKED(name##s##infix, true, result) __REWARP_PACKED(name##u##infix, false, result)
#define __REWARP_RELATION(name, op) \
  __REWARP_BOTH_SIGNS(set##name, , int(a op b)) __REWARP_BOTH_SIGNS(cmp##name, , -int(a op b))

__REWARP_PACKED(add, false, a + b)
__REWARP_PACKED(sub, false, a - b)
__REWARP_BOTH_SIGNS(add, s, Word::saturate(a + b))
__REWARP_BOTH_SIGNS(sub, s, Word::saturate(a - b))
__REWARP_BOTH_SIGNS(absdiff, , abs(a - b))
__REWARP_BOTH_SIGNS(avg, , (a + b + (a + b >= 0)) >> 1)
__REWARP_PACKED(haddu, false, (a + b) >> 1)
__REWARP_BOTH_SIGNS(min, , min(a, b))
__REWARP_BOTH_SIGNS(max, , max(a, b))
__REWARP_PACKED(seteq, false, int(a == b))
__REWARP_PACKED(setne, false, int(a != b))
__REWARP_PACKED(cmpeq, false, -int(a == b))
__REWARP_PACKED(cmpne, false, -int(a != b))
__REWARP_RELATION(lt, <)
__REWARP_RELATION(le, <=)
__REWARP_RELATION(gt, >)
__REWARP_RELATION(ge, >=)
#undef __REWARP_OF_COUNT
#undef __REWARP_PACKED
#undef __REWARP_BOTH_SIGNS
#undef __REWARP_RELATION

#define __REWARP_DERIVED(count)                                                                            \
  __device__ inline unsigned __vneg##count(unsigned a) { return __vsub##count(0, a); }                     \
  __device__ inline unsigned __vnegss##count(unsigned a) { return __vsubss##count(0, a); }                 \
  __device__ inline unsigned __vabs##count(unsigned a) { return __vabsdiffs##count(a, 0); }                \
  __device__ inline unsigned __vabsss##count(unsigned a) { return __vmaxs##count(a, __vnegss##count(a)); } \
  __device__ inline unsigned __vsads##count(unsigned a, unsigned b) {                                      \
    return __rewarp::Packed<count, false>::sum(__vabsdiffs##count(a, b));                                  \
  }                                                                                                        \
  __device__ inline unsigned __vsadu##count(unsigned a, unsigned b) {                                      \
    return __rewarp::Packed<count, false>::sum(__vabsdiffu##count(a, b));                                  \
  }

__REWARP_DERIVED(2)
__REWARP_DERIVED(4)
#undef __REWARP_DERIVED

#define __REWARP_DOT(name, count, first, Sum, Left, Right)                                                       \
  __device__ inline Sum name(Left a, Right b, Sum sum) {                                                         \
    return __rewarp::dotProduct<count, std::is_signed<Sum>::value>(__builtin_bit_cast(unsigned, a),              \
                                                                   __builtin_bit_cast(unsigned, b), first, sum); \
  }
#define __REWARP_DOTS(Sum, Halfwords, Bytes)           \
  __REWARP_DOT(__dp4a, 4, 0, Sum, Bytes, Bytes)        \
  __REWARP_DOT(__dp2a_lo, 2, 0, Sum, Halfwords, Bytes) \
  __REWARP_DOT(__dp2a_hi, 2, 2, Sum, Halfwords, Bytes)

__REWARP_DOTS(int, int, int)
__REWARP_DOTS(unsigned, unsigned, unsigned)
__REWARP_DOTS(int, short2, char4)
__REWARP_DOTS(unsigned, ushort2, uchar4)
#undef __REWARP_DOT
#undef __REWARP_DOTS

#define __REWARP_THREE_WAY(name, type, Word, extreme, sum)                                                  \
  __device__ inline Word __vi##name##3_##type(Word a, Word b, Word c) { return extreme(extreme(a, b), c); } \
  __device__ inline Word __viadd##name##_##type(Word a, Word b, Word c) { return extreme(sum, c); }
#define __REWARP_RECTIFIED(name, type, Word, extreme, greatest)                                            \
  __device__ inline Word __vi##name##_##type##_relu(Word a, Word b) { return greatest(extreme(a, b), 0); } \
  __device__ inline Word __vi##name##3_##type##_relu(Word a, Word b, Word c) {                             \
    return greatest(__vi##name##3_##type(a, b, c), 0);                                                     \
  }                                                                                                        \
  __device__ inline Word __viadd##name##_##type##_relu(Word a, Word b, Word c) {                           \
    return greatest(__viadd##name##_##type(a, b, c), 0);                                                   \
  }
// These also say whether the first operand is the one chosen.
#define __REWARP_CHOICE(name, sign, Word)                                                                \
  __device__ inline Word __vib##name##_##sign##32(Word a, Word b, bool* first) {                         \
    return *first = name(a, b) == a, name(a, b);                                                         \
  }                                                                                                      \
  __device__ inline unsigned __vib##name##_##sign##16x2(unsigned a, unsigned b, bool* high, bool* low) { \
    unsigned chosen = __v##name##sign##2(a, b);                                                          \
    *high = (chosen ^ a) >> 16 == 0;                                                                     \
    *low = (chosen ^ a) << 16 == 0;                                                                      \
    return chosen;                                                                                       \
  }
#define __REWARP_EXTREME(name)                                            \
  __REWARP_THREE_WAY(name, s32, int, name, int(unsigned(a) + b))          \
  __REWARP_THREE_WAY(name, u32, unsigned, name, a + b)                    \
  __REWARP_THREE_WAY(name, s16x2, unsigned, __v##name##s2, __vadd2(a, b)) \
  __REWARP_THREE_WAY(name, u16x2, unsigned, __v##name##u2, __vadd2(a, b)) \
  __REWARP_RECTIFIED(name, s32, int, name, max)                           \
  __REWARP_RECTIFIED(name, s16x2, unsigned, __v##name##s2, __vmaxs2)      \
  __REWARP_CHOICE(name, s, int)                                           \
  __REWARP_CHOICE(name, u, unsigned)

__REWARP_EXTREME(min)
__REWARP_EXTREME(max)
#undef __REWARP_THREE_WAY
#undef __REWARP_RECTIFIED
#undef __REWARP_CHOICE
#undef __REWARP_EXTREME
