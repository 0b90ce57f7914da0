#include "machine/features.h"

#include <cstdint>

#ifdef __x86_64__
#include <cpuid.h>
#else
#include <sys/auxv.h>
#endif

namespace rewarp::machine {
namespace {

#ifdef __x86_64__

/// A register in which CPUID reports features.
struct Word {
  uint32_t leaf;
  uint32_t subleaf;
  int index;
};

constexpr Word k1c{1, 0, 2};
constexpr Word k7b{7, 0, 1};
constexpr Word k7c{7, 0, 2};
constexpr Word k7d{7, 0, 3};
constexpr Word k71a{7, 1, 0};
constexpr Word k71d{7, 1, 3};
constexpr Word kAmd{0x80000001, 0, 2};

/// The registers that the system must save, as bits of XCR0.
constexpr uint32_t kYmm = 0x6;
constexpr uint32_t kZmm = 0xe6;
constexpr uint32_t kApx = 1U << 19;

struct Feature {
  const char* name;
  Word word;
  int bit;
  uint32_t state = 0;
};

/// Those that LLVM may choose for a kernel's code.
constexpr Feature kFeatures[] = {
    {"sse3", k1c, 0},           {"ssse3", k1c, 9},         {"fma", k1c, 12},          {"sse4.1", k1c, 19},
    {"sse4.2", k1c, 20},        {"movbe", k1c, 22},        {"popcnt", k1c, 23},       {"avx", k1c, 28, kYmm},
    {"f16c", k1c, 29},          {"bmi", k7b, 3},           {"avx2", k7b, 5},          {"bmi2", k7b, 8},
    {"avx512f", k7b, 16, kZmm}, {"avx512dq", k7b, 17},     {"avx512ifma", k7b, 21},   {"avx512cd", k7b, 28},
    {"avx512bw", k7b, 30},      {"avx512vl", k7b, 31},     {"avx512vbmi", k7c, 1},    {"avx512vbmi2", k7c, 6},
    {"gfni", k7c, 8},           {"avx512vnni", k7c, 11},   {"avx512bitalg", k7c, 12}, {"avx512vpopcntdq", k7c, 14},
    {"avx512fp16", k7d, 23},    {"avxvnni", k71a, 4},      {"avx512bf16", k71a, 5},   {"avxifma", k71a, 23},
    {"avxvnniint8", k71d, 4},   {"avxneconvert", k71d, 5}, {"avx10.2", k71d, 19},     {"egpr", k71d, 21, kApx},
    {"lzcnt", kAmd, 5},         {"sse4a", kAmd, 6},        {"xop", kAmd, 11},         {"fma4", kAmd, 16},
    {"tbm", kAmd, 21}};

uint32_t read(Word word) {
  uint32_t registers[4] = {};
  __get_cpuid_count(word.leaf, word.subleaf, &registers[0], &registers[1], &registers[2], &registers[3]);
  return registers[word.index];
}

uint32_t savedState() {
  uint32_t state = 0;
  if ((read(k1c) & bit_OSXSAVE) != 0) asm volatile("xgetbv" : "=a"(state) : "c"(0) : "edx");
  return state;
}

bool has(const Feature& feature) {
  return (read(feature.word) >> feature.bit & 1) != 0 && (feature.state == 0 || (~savedState() & feature.state) == 0);
}

#else

struct Feature {
  const char* name;
  uint64_t word;
  uint64_t mask;
};

constexpr Feature kFeatures[] = {{"lse", AT_HWCAP, HWCAP_ATOMICS},     {"fullfp16", AT_HWCAP, HWCAP_ASIMDHP},
                                 {"rdm", AT_HWCAP, HWCAP_ASIMDRDM},    {"rcpc", AT_HWCAP, HWCAP_LRCPC},
                                 {"dotprod", AT_HWCAP, HWCAP_ASIMDDP}, {"sha3", AT_HWCAP, HWCAP_SHA3},
                                 {"sve", AT_HWCAP, HWCAP_SVE},         {"sve2", AT_HWCAP2, HWCAP2_SVE2},
                                 {"i8mm", AT_HWCAP2, HWCAP2_I8MM},     {"bf16", AT_HWCAP2, HWCAP2_BF16}};

bool has(const Feature& feature) { return (getauxval(feature.word) & feature.mask) != 0; }

#endif

}  // namespace

std::string missingFeatures(std::string_view features) {
  std::string missing;
  for (const Feature& feature : kFeatures) {
    if (features.find(std::string(" ") + feature.name + " ") == std::string_view::npos || has(feature)) continue;
    missing += std::string(missing.empty() ? "" : ", ") + feature.name;
  }
  return missing;
}

}  // namespace rewarp::machine
