// Functions of one word that the host compiler and the front end both compile, and that must agree.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <limits>
#include <tuple>
#include <utility>

#ifdef __CUDACC__
#define BOTH __host__ __device__ inline
#else
#define BOTH inline
#endif

namespace language {

using Word = uint64_t;

BOTH Word lambdas(Word x) {
  Word total = 1;
  auto add = [&total, x](auto term) { total = total * 31 + term + x % 7; };
  auto counter = [n = int(x & 15)]() mutable { return ++n; };
  const auto twice = [](auto&& action) {
    action();
    action();
  };
  twice([&] { add(counter()); });
  add(uint8_t(x >> 8));
  return total;
}

BOTH Word bitFields(Word x) {
  struct Flags {
    unsigned low : 3;
    int middle : 11;
    bool flag : 1;
    unsigned high : 9;
  } flags;
  struct __attribute__((packed)) Wide {
    uint64_t a : 37;
    int64_t b : 50;
    unsigned c : 7;
  } wide[2] = {};
  flags.low = x;
  flags.middle = int(x >> 5);
  flags.flag = (x & 64) != 0;
  flags.high = flags.low + flags.middle;
  wide[x & 1].a = x;
  wide[x & 1].b = int64_t(x >> 9);
  wide[1].c += 100;
  return flags.low + 10 * flags.middle + flags.flag + 7 * flags.high + wide[0].a + 3 * wide[1].b + wide[x & 1].c;
}

BOTH Word unions(Word x) {
  union Pun {
    struct {
      uint8_t tag;
      uint32_t value;
    } fields;
    uint8_t bytes[8];
    Word whole;
  } puns[2];
  puns[x & 1].whole = x;
  puns[~x & 1] = puns[x & 1];
  puns[0].bytes[x % 8] ^= 0x5a;
  uint32_t packed;
  auto* bytes = reinterpret_cast<uint8_t*>(&packed);
  bytes[0] = x >> 3;
  bytes[1] = 2;
  bytes[2] = x >> 7;
  bytes[3] = 4;
  return puns[0].whole + puns[1].fields.value + puns[1].bytes[2] + packed;
}

BOTH Word switches(Word x) {
  static constexpr short kTable[] = {5, -9, 300, 7, -11};
  const char* const names[] = {"zero", "one", "two"};
  const int local[] = {3, 1, 4, 1, 5, 9, 2, 6};
  Word total = 0;
  for (int i = 0; i < 6; ++i, x >>= 3) {
    switch (x & 7) {
      case 0: continue;
      case 1: total += kTable[x % 5]; [[fallthrough]];
      case 2:
      case 6: total ^= names[x % 3][2]; break;
      default: total += local[(x >> 3) % 8]; [[fallthrough]];
      case 4:
        if (total % 5 == 0) return total + 1000;
    }
    total *= 3;
  }
  return total;
}

BOTH Word duffsDevice(Word x) {
  Word total = x;
  int rounds = int(x >> 2 & 3) + 1;
  switch (x & 3) {
    case 0:
      do {
        total = total * 3 + 1;
        [[fallthrough]];
        case 3: total ^= total >> 5; [[fallthrough]];
        case 2: total += rounds; [[fallthrough]];
        default: total *= 7;
      } while (--rounds > 0);
  }
  return total;
}

BOTH Word jumps(Word x) {
  Word total = 0;
  int i = 0;
  int j = 0;
  if (x % 3 == 0) goto inside;
  for (i = 0; i < 5; ++i) {
    for (j = 0; j < 5; ++j) {
      total += i * j + x % 5;
    inside:
      if ((x >> (i + j)) % 11 == 0) goto done;
      if ((x >> j) % 7 == 0) goto next;
      if (total % 13 == 1) break;
    }
    total += 100;
  next:
    total ^= j;
  }
  total += 7;
done:
  return total * 100 + i * 10 + j;
}

BOTH Word conditions(Word x) {
  Word trace = 0;
  const auto test = [&](int bit) {
    trace = trace * 8 + bit;
    return (x >> bit & 1) != 0;
  };
  if (test(1) && (test(2) || !test(3)) && test(4)) {
    trace += 1;
  } else if (!(test(5) || test(6) || test(7))) {
    trace += 2;
  }
  if ((test(2) && test(5)) || (test(1) ? test(6) : test(7))) return trace;
  while (test(int(trace % 5)) && trace < 1ULL << 50) {
  }
  return ~trace;
}

BOTH Word destructors(Word x) {
  struct Log {
    Word& trace;
    int id;
    BOTH ~Log() { trace = trace * 5 + id; }
  };
  Word trace = 0;
  [&] {
    for (int i = 0; i < 4; ++i) {
      const Log outer{trace, 1};
      if (x >> i & 1) continue;
      const Log inner{trace, 2};
      if ((x >> i) % 5 == 0) break;
      if ((x >> i) % 7 == 0) return;
      trace += 3;
    }
    trace += 1;
  }();
  return trace;
}

struct Padded {
  char tag;
  double weight;
  short cells[3];
};

BOTH Padded bump(Padded copy, Word x) {
  copy.cells[x % 3] += copy.tag;
  copy.weight *= 2;
  return copy;
}

BOTH Word structs(Word x) {
  Padded items[3];
  for (int i = 0; i < 3; ++i) items[i] = {char(x >> i), double(x % 100 + i), {short(i), 2, short(x)}};
  items[x % 3] = bump(items[(x >> 2) % 3], x >> 4);
  const Padded last = items[(x >> 7) % 3];
  return last.tag + Word(last.weight) + last.cells[0] + 3 * last.cells[1] + 5 * last.cells[2];
}

BOTH Word memory(Word x) {
  uint8_t bytes[300];
  uint32_t words[100];
  memset(words, int(x), sizeof words);
  for (int i = 0; i < 300; ++i) bytes[i] = i * x;
  __builtin_memmove(bytes + x % 9, bytes + (x >> 4) % 9, x % 200);
  __builtin_memmove(bytes + 1, bytes, 7);
  memcpy(words + x % 4, bytes + 3, 280);
  Word total = 0;
  memcpy(&total, bytes + x % 5, 3);
  for (const uint32_t word : words) total = total * 33 + word;
  return total;
}

BOTH Word standardLibrary(Word x) {
  std::array<int, 4> values{int(x % 50), -3, int(x >> 8 & 63), 20};
  const auto [low, high] = std::minmax({values[0], values[2], values[x % 4]});
  const std::tuple<int, double, char> triple{low, 2.5, 'c'};
  const std::pair<short, Word> pair{short(high), std::numeric_limits<uint32_t>::max()};
  return std::get<0>(triple) + Word(std::get<1>(triple) * 4) + std::get<2>(triple) + pair.first * pair.second +
         std::clamp(values[0], 10, 30) + std::max(values[1], values[2] - 9);
}

BOTH Word wideIntegers(Word x) {
  __extension__ using Unsigned = unsigned __int128;
  __extension__ using Signed = __int128;
  const Unsigned product = Unsigned(x) * (x ^ 0x9e3779b97f4a7c15) + (Unsigned(x) << x % 128);
  const Signed negative = Signed(int64_t(x)) * 1000003 - Signed(product >> 9);
  const Unsigned mixed = product / (x % 1000 + 1) ^ Unsigned(negative % 1000000007) ^ Unsigned(negative >> x % 127);
  return Word(mixed) + 3 * Word(mixed >> 64) + (negative < Signed(product)) + 2 * (product >= mixed);
}

BOTH Word builtins(Word x) {
  int sum = 0;
  Word product = 0;
  short mixed = 0;
  Word total = __builtin_add_overflow(int(x), int(x >> 32), &sum) + 2 * __builtin_mul_overflow(x, x >> 40, &product) +
               4 * __builtin_sub_overflow(unsigned(x & 0xffff), int(x >> 50), &mixed);
  total += sum + product + mixed + __builtin_bswap64(x) + __builtin_bswap16(x) + __builtin_abs(int(x) | 1);
  total += __builtin_popcountll(x) + 64 * __builtin_clzll(x | 1) + 4096 * __builtin_ctz(x | 1U << 31);
  return __builtin_expect(x & 1, 0) ? total : total ^ __builtin_parityll(x);
}

BOTH Word floats(Word x) {
  const uint32_t kSpecial[] = {0, 0x80000000, 1, 0x7f800000, 0xff800000, 0x7fc00000, uint32_t(x >> 8), 0x40490fdb};
  float a = 0;
  float b = 0;
  memcpy(&a, &kSpecial[x % 8], 4);
  memcpy(&b, &kSpecial[(x >> 3) % 8], 4);
  const bool answers[] = {a < b,
                          !(a >= b),
                          a != b,
                          bool(__builtin_islessgreater(a, b)),
                          bool(__builtin_isunordered(a, b)),
                          bool(__builtin_isnan(a)),
                          bool(__builtin_isinf(a)),
                          bool(__builtin_isfinite(a)),
                          bool(__builtin_isnormal(double(b))),
                          bool(__builtin_isnormal(b)),
                          bool(__builtin_signbit(a))};
  Word total = int8_t(float(int8_t(x)) * 0.75F) + uint16_t(double(uint16_t(x))) + __builtin_lround(int(x % 99) / 2.0);
  for (const bool answer : answers) total = total * 2 + answer;
  return total;
}

BOTH Word vectors(Word x) {
  using Shorts = short __attribute__((vector_size(8)));
  using Bytes = uint8_t __attribute__((vector_size(8)));
  Shorts a = reinterpret_cast<Shorts>(x);
  a[x % 4] = 77;
  const Shorts b = (a ^ Shorts{1, 2, 3, 4}) + (a > 0);
  const Bytes bytes = reinterpret_cast<Bytes>(__builtin_shufflevector(a, b, 7, 0, 5, 2));
  return reinterpret_cast<Word>(bytes) + bytes[(x >> 2) % 8];
}

struct Shape {
  BOTH virtual Word area(Word side) const { return side; }
};

struct Square : Shape {
  Word scale = 3;
  BOTH Word area(Word side) const override { return side * side * scale; }
};

BOTH Word negate(Word x) { return -x; }
BOTH Word halve(Word x) { return x / 2; }

BOTH Word indirectCalls(Word x) {
  Word (*const table[])(Word) = {negate, halve};
  const Shape line;
  const Square square;
  const Shape* shape = x & 2 ? &line : &square;
  return table[x & 1](shape->area(x));
}

}  // namespace language

// clang-format off
#define LANGUAGE_CASES(CASE) \
  CASE(lambdas) CASE(bitFields) CASE(unions) CASE(switches) CASE(duffsDevice) CASE(jumps) \
  CASE(conditions) CASE(destructors) CASE(structs) CASE(memory) CASE(standardLibrary) CASE(wideIntegers) \
  CASE(builtins) CASE(floats) CASE(vectors) CASE(indirectCalls)
// clang-format on

#ifdef __CUDACC__
#define KERNEL(name) \
  __global__ void name(const uint64_t* in, uint64_t* out) { out[threadIdx.x] = language::name(in[threadIdx.x]); }
LANGUAGE_CASES(KERNEL)
#endif
