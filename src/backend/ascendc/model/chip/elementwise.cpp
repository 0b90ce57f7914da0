// The vector operations that make each element from the same element of their sources.
#include <algorithm>
#include <array>
#include <cmath>

#include "backend/ascendc/model/chip/lanes.h"
#include "backend/ascendc/model/chip/numbers.h"
#include "backend/ascendc/model/chip/trap.h"

namespace ascend_model {
namespace {

using AscendC::CMPMODE;
using AscendC::RoundMode;
using AscendC::SELMODE;

constexpr Types kArithmetic = kFloats | typesOf(Type::I16, Type::I32);

void requireOp(Op op, Type type) {
  switch (op) {
    case Op::Add:
    case Op::Sub:
    case Op::Max:
    case Op::Min: return requireType(type, kArithmetic, kBFloat | kIntegers);
    case Op::Mul: return requireType(type, kArithmetic, kBFloat | (kIntegers & ~kIntegers8));
    case Op::Adds:
    case Op::Maxs:
    case Op::Mins: return requireType(type, kArithmetic, kBFloat | kIntegers64 | kIntegers8);
    case Op::Muls: return requireType(type, kArithmetic, kBFloat | kIntegers64);
    case Op::Div: return requireType(type, kFloats, kIntegers & ~kIntegers8);
    case Op::Reciprocal: return requireType(type, kFloats, kIntegers64);
    case Op::Abs: return requireType(type, kFloats, kSigned);
    case Op::Relu: return requireType(type, kFloats | typesOf(Type::I32), typesOf(Type::I64));
    case Op::Neg: return requireType(type, 0, kFloats | kSigned);
    case Op::FusedMulAdd: return requireType(type, kFloats, kBFloat | kIntegers64);
    case Op::And:
    case Op::Or:
    case Op::Not: return requireType(type, kIntegers16, kIntegers);
    case Op::ShiftLeft:
    case Op::ShiftRight: return requireType(type, kIntegers16 | kIntegers32, kIntegers);
    case Op::Duplicate: return requireType(type, kMovable, kIntegers);
    default: return requireType(type, kFloats);
  }
}

/// Keeps 9 bits, so that a kernel that relies on one of the chip's estimates gives visibly wrong results.
double estimate(double value) {
  return std::isfinite(value) ? std::bit_cast<double>(std::bit_cast<uint64_t>(value) >> 44 << 44) : value;
}

double computeFloat(Op op, double a, double b, double old) {
  switch (op) {
    case Op::Add:
    case Op::Adds: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul:
    case Op::Muls: return a * b;
    case Op::Div: return a / b;
    case Op::Max:
    case Op::Maxs: return std::isnan(b) ? b : std::max(a, b);
    case Op::Min:
    case Op::Mins: return std::isnan(b) ? b : std::min(a, b);
    case Op::FusedMulAdd: return a * old + b;
    case Op::LeakyRelu: return a < 0 ? a * b : a;
    case Op::Exp: return std::exp(a);
    case Op::Ln: return std::log(a);
    case Op::Sqrt: return std::sqrt(a);
    case Op::Rsqrt: return estimate(1 / std::sqrt(a));
    case Op::Reciprocal: return estimate(1 / a);
    case Op::Abs: return std::fabs(a);
    case Op::Relu: return a <= 0 ? 0 : a;
    default: return -a;
  }
}

bool isLess(Type type, uint64_t a, uint64_t b) {
  return isAmong(type, kSigned) ? integerOf(type, a) < integerOf(type, b) : a < b;
}

uint64_t divide(Type type, uint64_t a, uint64_t b) {
  if (b == 0) return ~uint64_t{0};
  if (!isAmong(type, kSigned)) return a / b;
  return integerOf(type, b) == -1 ? -a : static_cast<uint64_t>(integerOf(type, a) / integerOf(type, b));
}

uint64_t computeInteger(Op op, Type type, uint64_t a, uint64_t b, uint64_t old) {
  switch (op) {
    case Op::Add:
    case Op::Adds: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul:
    case Op::Muls: return a * b;
    case Op::Div: return divide(type, a, b);
    case Op::Reciprocal: return divide(type, 1, a);
    case Op::Max:
    case Op::Maxs: return isLess(type, a, b) ? b : a;
    case Op::Min:
    case Op::Mins: return isLess(type, b, a) ? b : a;
    case Op::FusedMulAdd: return a * old + b;
    case Op::And: return a & b;
    case Op::Or: return a | b;
    case Op::Not: return ~a;
    case Op::ShiftLeft: return b < 64 ? a << b : 0;
    case Op::ShiftRight:
      if (isAmong(type, kSigned)) return integerOf(type, a) >> std::min<uint64_t>(b, 63);
      return b < 64 ? a >> b : 0;
    case Op::Abs: return isLess(type, a, 0) ? -a : a;
    case Op::Relu: return isLess(type, a, 0) ? 0 : a;
    default: return -a;
  }
}

/// Below this magnitude the op takes and gives zero.
double flushLimit(Op op, Type type) {
  const bool flushes = op == Op::Div || (op >= Op::Exp && op <= Op::Reciprocal);
  if (!flushes || !is950()) return 0;
  return type == Type::Half ? 0x1p-14 : 0x1p-126;
}

using Sources = std::array<const Local*, 3>;

void requireApartInRepeat(const Local& to, const Offsets& written, const Local& from, const Offsets& read) {
  if (to.buffer != from.buffer) return;
  bool isSame = sizeOf(to.type) <= sizeOf(from.type) && to.offset + written[0] == from.offset + read[0];
  for (size_t i = 0; i < written.size() && to.type == from.type; ++i) {
    isSame &= to.offset + written[i] == from.offset + read[i];
  }
  if (isSame) return;
  const auto blocksOf = [](const Local& view, Offsets offsets) {
    for (int64_t& offset : offsets) offset = (view.offset + offset) / kBlockBytes;
    offsets.erase(std::unique(offsets.begin(), offsets.end()), offsets.end());
    return offsets;
  };
  const Offsets blocks = blocksOf(to, written);
  if (std::ranges::find_first_of(blocks, blocksOf(from, read)) != blocks.end()) {
    fail("operand_overlap", "the destination overlaps a part of a source within a repeat");
  }
}

/// Stores `compute(count, lanes of each source)`, once or for each repeat. A third source is the destination.
template <typename Compute>
void map(Core& core, const Local& to, const Sources& sources, const Extent& extent, const Compute& compute) {
  int64_t widest = sizeOf(to.type);
  requireAligned(to);
  for (const Local* source : sources) {
    if (source == nullptr) continue;
    requireAligned(*source);
    widest = std::max(widest, sizeOf(source->type));
  }
  if (!hasWork(extent.count)) return;
  std::array<Lanes, 3> inputs;
  if (!extent.isRepeated) {
    core.requireInside(to, to.offset, extent.count * sizeOf(to.type));
    for (size_t i = 0; i < sources.size(); ++i) {
      if (sources[i] == nullptr) continue;
      inputs[i] = load(core, *sources[i], extent.count);
      requireApartOrSame(to, extent.count * sizeOf(to.type), *sources[i], extent.count * sizeOf(sources[i]->type));
    }
    return store(core, to, compute(static_cast<size_t>(extent.count), inputs));
  }
  requireRange("repeatTime", extent.count, 0, UINT8_MAX);
  const std::vector<int64_t> elements = activeElements(extent.mask, kRepeatBytes / widest);
  for (int64_t repeat = 0; repeat < extent.count && !elements.empty(); ++repeat) {
    const Offsets written = offsetsInRepeat(to.type, elements, repeat, extent.strides[0]);
    for (size_t i = 0; i < sources.size(); ++i) {
      if (sources[i] == nullptr) continue;
      const Offsets read = offsetsInRepeat(sources[i]->type, elements, repeat, extent.strides[(i + 1) % 3]);
      inputs[i] = load(core, *sources[i], read);
      requireApartInRepeat(to, written, *sources[i], read);
    }
    store(core, to, written, compute(elements.size(), inputs));
  }
}

using Modes = uint32_t;
constexpr Modes modeBit(RoundMode mode) { return 1U << static_cast<int>(mode); }
constexpr Modes kNone = modeBit(RoundMode::CAST_NONE);
constexpr Modes kOdd = modeBit(RoundMode::CAST_ODD);
constexpr Modes kFive = kOdd - 1 - kNone;

struct Conversion {
  Types from;
  Types to;
  Modes onA2;
  Modes on950;
};

constexpr Conversion kConversions[] = {
    {typesOf(Type::Half, Type::BFloat, Type::I16), typesOf(Type::Float), kNone, kNone},
    {kIntegers8, typesOf(Type::Half), kNone, kNone},
    {typesOf(Type::I32), typesOf(Type::I16, Type::I64), kNone, kNone},
    {typesOf(Type::I64), typesOf(Type::I32), kNone, kNone},
    {typesOf(Type::Float), typesOf(Type::Half), kFive | kOdd | kNone, kFive | kOdd | kNone},
    {typesOf(Type::Float), typesOf(Type::BFloat, Type::I16, Type::I32, Type::I64, Type::Float), kFive, kFive},
    {typesOf(Type::Half), typesOf(Type::I16, Type::I32), kFive, kFive},
    {kBFloat, typesOf(Type::I32), kFive, kFive},
    {typesOf(Type::I64), typesOf(Type::Float), kFive, kFive},
    {typesOf(Type::I32), typesOf(Type::Float), kFive | kNone, kFive},
    {typesOf(Type::I16), typesOf(Type::Half), kFive | kNone, kFive},
    {typesOf(Type::Half), kIntegers8, kFive | kNone, kFive},
    {typesOf(Type::Half), kBFloat, 0, kFive},
    {kBFloat, typesOf(Type::Half), 0, kFive},
    {typesOf(Type::I8), typesOf(Type::I16, Type::I32), 0, kNone},
    {typesOf(Type::U8), typesOf(Type::U16, Type::U32), 0, kNone},
    {typesOf(Type::I16), kIntegers32 | typesOf(Type::U8), 0, kNone},
    {typesOf(Type::U16), typesOf(Type::U8, Type::U32), 0, kNone},
    {kIntegers32, kIntegers16 | typesOf(Type::U8), 0, kNone},
};

void requireConversion(Type from, Type to, RoundMode mode) {
  if (from == Type::I32 && to == Type::Half) fail("not_modelled", "this is scaled by SetDeqScale; go through float");
  Modes modes = 0;
  for (const Conversion& row : kConversions) {
    if (isAmong(from, row.from) && isAmong(to, row.to)) modes |= is950() ? row.on950 : row.onA2;
  }
  if (modes == 0) fail("unsupported_type", "%s does not convert %s to %s", chipName(), nameOf(from), nameOf(to));
  if ((modes & modeBit(mode)) != 0) return;
  constexpr const char* kNames[] = {"NONE", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD"};
  fail("unsupported_round_mode", "%s does not convert %s to %s with CAST_%s", chipName(), nameOf(from), nameOf(to),
       kNames[static_cast<int>(mode)]);
}

bool holds(CMPMODE mode, Type type, uint64_t a, uint64_t b) {
  const bool less = isFloat(type) ? decode(type, a) < decode(type, b) : isLess(type, a, b);
  const bool greater = isFloat(type) ? decode(type, a) > decode(type, b) : isLess(type, b, a);
  const bool equal = isFloat(type) ? decode(type, a) == decode(type, b) : a == b;
  switch (mode) {
    case CMPMODE::LT: return less;
    case CMPMODE::GT: return greater;
    case CMPMODE::EQ: return equal;
    case CMPMODE::LE: return less || equal;
    case CMPMODE::GE: return greater || equal;
    // On A2 and A3, a NaN is not even unequal.
    default: return is950() ? !equal : less || greater;
  }
}

Local asBytes(Local view) {
  view.type = Type::U8;
  return view;
}

}  // namespace

void elementwise(const Site& site, Op op, const Local& to, const Local* left, const Local* right, uint64_t scalar,
                 const Extent& extent) {
  Core& core = issue(site, PIPE_V);
  const Type type = to.type;
  requireOp(op, type);
  if (op == Op::ShiftLeft || op == Op::ShiftRight)
    requireRange("the shift", integerOf(type, scalar), 0, 8 * sizeOf(type));
  const bool isBitwise = op == Op::And || op == Op::Or || op == Op::Not;
  const double limit = flushLimit(op, type);
  const auto flushed = [&](double value) { return std::fabs(value) < limit ? std::copysign(0.0, value) : value; };
  const Lane constant{scalar};

  map(core, to, {left, right, op == Op::FusedMulAdd ? &to : nullptr}, extent, [&](size_t count, const auto& inputs) {
    Lanes results(count, constant);
    for (size_t i = 0; i < count && op != Op::Duplicate; ++i) {
      const Lane& a = inputs[0][i];
      const Lane& b = right != nullptr ? inputs[1][i] : constant;
      const Lane& old = op == Op::FusedMulAdd ? inputs[2][i] : constant;
      Lane& result = results[i];
      if (isFloat(type)) {
        const double value = computeFloat(op, flushed(decode(type, a.bits)), flushed(decode(type, b.bits)),
                                          op == Op::FusedMulAdd ? decode(type, old.bits) : 0);
        result.bits = encode(type, flushed(value));
      } else {
        result.bits = computeInteger(op, type, a.bits, b.bits, old.bits);
      }
      for (const Lane* source : {&a, &b, &old}) result.dependOn(*source);
      if (isBitwise) result.unknown = a.unknown | b.unknown;
    }
    return results;
  });
}

void cast(const Site& site, const Local& to, const Local& from, RoundMode mode, const Extent& extent) {
  Core& core = issue(site, PIPE_V);
  requireConversion(from.type, to.type, mode);
  map(core, to, {&from}, extent, [&](size_t count, const auto& inputs) {
    Lanes results(count);
    for (size_t i = 0; i < count; ++i) {
      const double value = decode(from.type, inputs[0][i].bits);
      // Rounding within a type makes +0 of -0.
      results[i].bits = roundTo(to.type, to.type == from.type ? roundToInteger(value, mode) + 0.0 : value, mode);
      results[i].dependOn(inputs[0][i]);
    }
    return results;
  });
}

void createIndices(const Site& site, const Local& to, uint64_t first, int64_t count) {
  Core& core = issue(site, PIPE_V);
  requireType(to.type, kArithmetic, kSigned);
  map(core, to, {}, {count}, [&](size_t size, const auto& /*inputs*/) {
    Lanes results(size);
    for (size_t i = 0; i < size; ++i) {
      results[i].bits = isFloat(to.type) ? encode(to.type, decode(to.type, first) + static_cast<double>(i)) : first + i;
    }
    return results;
  });
}

void compare(const Site& site, const Local& to, const Local& left, const Local* right, uint64_t scalar, CMPMODE mode,
             int64_t count) {
  Core& core = issue(site, PIPE_V);
  const bool isEquality = mode == CMPMODE::EQ;
  requireType(left.type, kFloats | (isEquality ? typesOf(Type::I32) : 0),
              kIntegers | kBFloat | (isEquality ? typesOf(Type::Double) : 0));
  requireType(to.type, right != nullptr ? kIntegers8 : typesOf(Type::U8));
  if (!hasWork(count)) return;
  const int64_t bytes = count * sizeOf(left.type);
  if (bytes % kRepeatBytes != 0) {
    fail("compare_tail", "%ld elements are %ld bytes, and it needs a multiple of 256; round the count up", count,
         bytes);
  }
  requireAligned(to);
  const auto read = [&](const Local& source) {
    requireAligned(source);
    requireApartOrSame(to, count / 8, source, bytes);
    return load(core, source, count);
  };
  const Lanes a = read(left);
  const Lanes b = right != nullptr ? read(*right) : Lanes(count, {scalar});
  Lanes mask(count / 8);
  for (int64_t i = 0; i < count; ++i) {
    Lane& byte = mask[i / 8];
    const uint64_t bit = uint64_t{1} << (i % 8);
    if (holds(mode, left.type, a[i].bits, b[i].bits)) byte.bits |= bit;
    if ((a[i].unknown | b[i].unknown) == 0) continue;
    byte.unknown |= bit;
    byte.isPadding |= a[i].isPadding || b[i].isPadding;
  }
  store(core, to, mask);
}

void select(const Site& site, const Local& to, const Local& mask, const Local& left, const Local* right,
            uint64_t scalar, SELMODE mode, int64_t count) {
  Core& core = issue(site, PIPE_V);
  requireType(to.type, kFloats, kIntegers | kBFloat);
  requireType(mask.type, kIntegers & ~kSigned);
  if ((mode == SELMODE::VSEL_TENSOR_SCALAR_MODE) != (right == nullptr)) {
    fail("bad_parameter", "VSEL_TENSOR_SCALAR_MODE goes with a scalar, and the other modes with a tensor");
  }
  requireAligned(mask);
  map(core, to, {&left, right}, {count}, [&](size_t size, const auto& inputs) {
    // In this mode every repeat uses the first one's bits.
    const size_t period = mode == SELMODE::VSEL_CMPMASK_SPR ? kRepeatBytes / sizeOf(to.type) : size;
    const int64_t maskBytes = divideUp(static_cast<int64_t>(std::min(size, period)), 8);
    requireApart(to, count * sizeOf(to.type), mask, maskBytes, "the mask");
    const Lanes bytes = load(core, asBytes(mask), maskBytes);
    Lanes results(size, {scalar});
    for (size_t i = 0; i < size; ++i) {
      const Lane& byte = bytes[i % period / 8];
      const uint64_t bit = uint64_t{1} << (i % 8);
      if ((byte.bits & bit) != 0) {
        results[i] = inputs[0][i];
      } else if (right != nullptr) {
        results[i] = inputs[1][i];
      }
      results[i].dependOn({0, byte.unknown & bit, byte.isPadding});
    }
    return results;
  });
}

}  // namespace ascend_model
