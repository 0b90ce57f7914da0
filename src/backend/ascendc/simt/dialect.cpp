#include "backend/ascendc/simt/dialect.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_set>

#include "backend/ascendc/simt/pointers.h"
#include "backend/source/c_printer.h"
#include "ir/memory.h"
#include "ir/walk.h"
#include "ir/warp.h"
#include "support/rounding.h"

namespace rewarp::ascendc::simt {

using namespace ir;
using enum Opcode;
using analysis::Object;

namespace {

constexpr std::string_view kPrelude = R"(
// Each fused multiply-add is written out.
#pragma clang fp contract(off)

// CUDA code reads the same bytes as several types. A 16-bit float is held as its bits.
typedef uint8_t __attribute__((may_alias)) u8;
typedef uint16_t __attribute__((may_alias)) u16;
typedef uint32_t __attribute__((may_alias)) u32;
typedef uint64_t __attribute__((may_alias)) u64;
typedef float __attribute__((may_alias)) f32;
)";

constexpr std::string_view kFromHalf = R"(
__aicore__ inline f32 from_half(u32 bits) { return __half2float(__ushort_as_half((u16)bits)); }
)";

constexpr std::string_view kToHalf = R"(
// What __float2half makes of NaN and of overflow depends on the core's saturation mode.
__aicore__ inline u32 to_half(f32 x) {
  if (!(fabsf(x) < 65520.0f)) return x != x ? 0x7fffu : x < 0.0f ? 0xfc00u : 0x7c00u;
  const half rounded = __float2half(x);
  return *(const u16*)&rounded;
}
)";

constexpr std::string_view kSyncWarp = R"(
// The lanes of a warp run in lock step, so it is enough to keep their accesses in order.
#define SYNC_WARP() (asc_threadfence_block(), (void)asc_activemask())
)";

constexpr std::string_view kStruct = R"(
// The bytes of a struct that is passed by value.
template <int Count>
struct Words {
  uint64_t words[Count];
};
)";

constexpr int32_t kFirstHexadecimal = 100'000;

std::string nameOfStored(Type type) { return type == Type::F32 ? "f32" : fmt::format("u{}", bitWidth(type)); }

class Dialect final : public source::CPrinter {
 public:
  explicit Dialect(portable::Shader& shader) : CPrinter(shader), elements_(kernel_) {}

  KernelText print(const std::string& name) {
    std::unordered_set<Value> used;
    walk(kernel_, kernel_.body,
         [&](OpId id) { used.insert(kernel_[id].operands.begin(), kernel_[id].operands.end()); });

    KernelText result;
    std::string parameters;
    std::string start;
    for (size_t i = 0; i < kernel_.parameters.size(); ++i) {
      const ir::Parameter& parameter = kernel_.parameters[i];
      if (!used.contains(parameter.value)) continue;
      std::string type = typeOf(parameter.value);
      std::string declared = identifier(parameter.name);
      setName(parameter.value, declared);
      if (parameter.aggregateSize != 0) {
        helpers_.insert(kStruct);
        start += fmt::format("  {0} {1} = ({0}){1}struct.words;\n", type, declared);
        type = fmt::format("Words<{}>", (parameter.aggregateSize + 7) / 8);
        declared += "struct";
      }
      parameters += fmt::format("{}\n    {} {}", parameters.empty() ? "" : ",", type, declared);
      result.parameters.push_back({shader_.inputs[i], std::move(type)});
    }
    for (uint32_t i = 0; i < kernel_.variables.size(); ++i) start += declareVariable(i);
    const std::string body = printBody();

    if (helpers_.contains(kFromHalf) || helpers_.contains(kToHalf)) result.text = "#include \"simt_api/asc_fp16.h\"\n";
    result.text +=
        fmt::format("#include \"simt_api/asc_simt.h\"\n{}{}\n__global__ __launch_bounds__({}) void {}({}) {{\n{}{}}}\n",
                    kPrelude, fmt::join(helpers_, ""), shader_.block.count(), name, parameters, start, body);
    return result;
  }

 private:
  Syntax syntax() const override { return {"for (;;) {", "do {", "} while (false);"}; }

  bool isPointer(Value value) const { return kernel_.typeOf(value) == Type::Ptr; }

  std::string typeOf(Value value) override {
    const Type type = kernel_.typeOf(value);
    if (type == Type::Ptr) return nameOfStored(elements_.of(value)) + "*";
    return type == Type::I1 ? "bool" : sizeOf(type) < 4 ? "u32" : nameOfStored(type);
  }

  std::string signedType(Type type) const override { return fmt::format("int{}_t", bitWidth(type)); }

  std::string declareVariable(uint32_t index) {
    const Variable& variable = kernel_.variables[index];
    const Type element = elements_.of(Object{Object::Kind::Variable, index});
    const uint32_t size = sizeOf(element);
    const bool isShared = analysis::isShared(variable);
    const std::string alignment =
        variable.alignment > size ? fmt::format("{}({}) ", isShared ? "__align__" : "alignas", variable.alignment) : "";
    return fmt::format("  {}{}{} {}[{}];\n", isShared ? "__ubuf__ " : "", alignment, nameOfStored(element),
                       storage_.emplace_back(identifier(variable.name)),
                       std::max<uint64_t>(divideUp(variable.size, size), 1));
  }

  std::string literal(Type type, uint64_t bits) override {
    if (type == Type::I1) return bits != 0 ? "true" : "false";
    const std::string digits = bits < kFirstHexadecimal ? std::to_string(bits) : fmt::format("{:#x}", bits);
    if (type == Type::Ptr) return bits == 0 ? "(u8*)nullptr" : fmt::format("(u8*){}ul", digits);
    if (type != Type::F32) return digits + (bitWidth(type) == 64 ? "ul" : "u");
    const auto value = static_cast<float>(decodeFloat(bits, type));
    return std::isfinite(value) ? fmt::format("{:#}f", value) : fmt::format("__uint_as_float({}u)", digits);
  }

  std::string converted(Value from, Value to) override {
    return isPointer(to) && !pointsTo(from, elements_.of(to)) ? pointerTo(from, elements_.of(to)) : text(from);
  }

  bool pointsTo(Value pointer, Type element) const { return elements_.of(pointer) == element; }

  std::string pointerTo(Value pointer, Type element) {
    return (pointsTo(pointer, element) ? "" : "(" + nameOfStored(element) + "*)") + grouped(pointer);
  }

  /// An i32 or an i64 with its sign, grouped.
  std::string asSigned(Value value) {
    const Type type = kernel_.typeOf(value);
    const std::optional<uint64_t> bits = kernel_.constant(value);
    if (bits && *bits != allOnes(type) / 2 + 1)
      return std::to_string(signExtend(*bits, type)) + (type == Type::I64 ? "l" : "");
    const Op* op = inlined(value);
    // What follows the cast to the unsigned type has the signed one.
    if (op != nullptr && signedPattern(op->opcode).starts_with("({2})"))
      return text(value).substr(nameOfStored(type).size() + 2);
    return "(" + signedType(type) + ")" + grouped(value);
  }

  /// An i64, as an index that may be negative.
  std::string subscript(Value index) {
    const Op* op = inlined(index);
    if (op != nullptr && (op->opcode == ZExt || op->opcode == SExt) && kernel_.typeOf(op->operands[0]) == Type::I32)
      return op->opcode == ZExt ? grouped(op->operands[0]) : asSigned(op->operands[0]);
    std::string number = asSigned(index);
    if (kernel_.constant(index) && !number.starts_with('(')) number.pop_back();
    return number;
  }

  /// What a load or a store touches, as an lvalue.
  std::string place(const Op& op, Type element) {
    const Value address = op.operands[0];
    if (!isPlainAccess(op)) return fmt::format("*(volatile {}*){}", nameOfStored(element), grouped(address));
    const Op* sum = inlined(address);
    if (sum == nullptr || sum->opcode != PtrAdd || sum->immediate == 0 || !pointsTo(address, element))
      return "*" + pointerTo(address, element);
    std::string array = converted(sum->operands[0], address);
    if (array.find_first_of(" (") != std::string::npos) array = "(" + array + ")";
    return fmt::format("{}[{}]", array, subscript(sum->operands[1]));
  }

  std::string access(const Op& op) {
    const Type type = accessType(kernel_, op);
    const Type element = storedType(type);
    if (op.opcode == Load) return (type == Type::Ptr ? "(" + typeOf(op.result()) + ")" : "") + place(op, element);
    if (op.opcode == Store) return place(op, element) + " = " + fill(type == Type::Ptr ? "(u64){b}" : "{B}", op);

    static const std::map<Opcode, std::string_view> kNames{
        {AtomicAdd, "add"},  {AtomicAnd, "and"},       {AtomicOr, "or"},    {AtomicXor, "xor"}, {AtomicSMin, "min"},
        {AtomicSMax, "max"}, {AtomicUMin, "min"},      {AtomicUMax, "max"}, {AtomicInc, "inc"}, {AtomicDec, "dec"},
        {AtomicCas, "cas"},  {AtomicExchange, "exch"}, {AtomicFAdd, "add"}};
    const std::string_view name = kNames.at(op.opcode);
    if (op.opcode == AtomicSMin || op.opcode == AtomicSMax) {
      return fmt::format("asc_atomic_{0}(({1}*){2}, ({1}){3})", name, signedType(type), grouped(op.operands[0]),
                         grouped(op.operands[1]));
    }
    return fmt::format("asc_atomic_{}({}, {})", name,
                       pointsTo(op.operands[0], element) ? text(op.operands[0]) : pointerTo(op.operands[0], element),
                       fill(op.opcode == AtomicCas ? "{B}, {C}" : "{B}", op));
  }

  std::string conversion(const Op& op, Type from, Type to) {
    if (std::string common = commonConversion(op); !common.empty()) return common;
    const std::string type = typeOf(op.result());
    switch (op.opcode) {
      case FToS: return fill(to == Type::I32 ? "(u32)__float2int_rz({A})" : "(u64)__float2ll_rz({A})", op);
      case FToU: return fill(to == Type::I32 ? "__float2uint_rz({A})" : "(u64)__float2ull_rz({A})", op);
      case FConvert:
        if (from == to) return text(op.operands[0]);
        helpers_.insert(to == Type::F16 ? kToHalf : kFromHalf);
        return fill(to == Type::F16 ? "to_half({A})" : "from_half({A})", op);
      case Bitcast:
        if (sizeOf(to) < 4 || from == to) return converted(op.operands[0], op.result());
        if (sizeOf(to) == 4) return fill(to == Type::F32 ? "__uint_as_float({A})" : "__float_as_uint({A})", op);
        break;
      default: break;
    }
    return sizeOf(to) <= 4 && op.opcode == ZExt && from != Type::I1
               ? text(op.operands[0])
               : fmt::format("({}){}", type, grouped(op.operands[0]));
  }

  std::string pointerArithmetic(const Op& op) {
    const Value first = op.operands[0];
    const Type element = isPointer(op.result()) ? elements_.of(op.result()) : Type::I8;
    switch (op.opcode) {
      case PtrAdd:
        if (op.immediate != 0) return pointerTo(first, element) + " + " + subscript(op.operands[1]);
        return fmt::format("({})({} + {})", typeOf(op.result()), pointerTo(first, Type::I8), subscript(op.operands[1]));
      case Select:
        // An array's name has the type of its space, and the two may differ in that.
        return fmt::format("{0} ? ({1}){2} : ({1}){3}", grouped(first), typeOf(op.result()), grouped(op.operands[1]),
                           grouped(op.operands[2]));
      case IsShared: return fill("__isUbuf({A}) != 0u", op);
      case IsLocal: return fill("__isLocal({A}) != 0u", op);
      case SharedOffset: return fill("(u32)__cvta_generic_to_ubuf({A})", op);
      case SharedPointer: return fmt::format("({})__cvta_ubuf_to_generic({})", typeOf(op.result()), text(first));
      default: return fill(op.opcode == Eq ? "(u8*){a} == (u8*){b}" : "(u8*){a} != (u8*){b}", op);
    }
  }

  std::string warpOp(const Op& op) {
    if (op.opcode == ActiveMask) return "asc_activemask()";
    if (op.opcode == SyncWarp) {
      helpers_.insert(kSyncWarp);
      return "SYNC_WARP()";
    }
    if (op.opcode == Ballot)
      return fill(kernel_.constant(op.operands[0]) == UINT32_MAX ? "asc_ballot({B})" : "asc_ballot({B}) & {a}", op);
    constexpr std::string_view kEndings[] = {"", "_up", "_down", "_xor"};
    const uint64_t width = *kernel_.constant(op.operands[3]);
    return fmt::format("asc_shfl{}({}{})", kEndings[static_cast<int>(op.opcode) - static_cast<int>(ShuffleIndex)],
                       fill("{B}, {C}", op), width == kWarpSize ? "" : fmt::format(", {}", width));
  }

  std::string arithmetic(const Op& op, Type type) {
    if (type == Type::I1 && (op.opcode == And || op.opcode == Or))
      return fill(op.opcode == And ? "{a} && {b}" : "{a} || {b}", op);
    if (type == Type::I1 && op.opcode == Xor)
      return fill(kernel_.constant(op.operands[1]) == 1 ? "!{a}" : "{a} != {b}", op);
    if (const int64_t term = signExtend(kernel_.constant(op.operands.back()).value_or(0), type);
        op.opcode == Add && term < 0 && term > -kFirstHexadecimal)
      return grouped(op.operands[0]) + " - " + literal(type, -term);
    const auto withSign = [&](std::string_view pattern) {
      return fmt::format(fmt::runtime(pattern), asSigned(op.operands[0]), asSigned(op.operands[1]), nameOfStored(type));
    };
    if (const std::string_view pattern = signedPattern(op.opcode); !pattern.empty()) return withSign(pattern);
    const bool isWide = type == Type::I64;
    switch (op.opcode) {
      case Select: return fill("{a} ? {b} : {c}", op);
      case SMulHigh: return withSign(isWide ? "({2})__mul64hi({0}, {1})" : "({2})__mulhi({0}, {1})");
      case UMulHigh: return fill(isWide ? "(u64)__umul64hi({A}, {B})" : "__umulhi({A}, {B})", op);
      case PopCount: return fill("(u32)__popc({A})", op);
      case LeadingZeros: return fill("(u32)__clz((int32_t){a})", op);
      case BitReverse: return fill("__brev({A})", op);
      case Fma: return fill("fmaf({A}, {B}, {C})", op);
      case FTrunc: return fill("truncf({A})", op);
      default: break;
    }
    const std::string_view pattern = commonPattern(op.opcode);
    if (!pattern.empty() && !(type == Type::F32 && pattern.ends_with(')'))) return fill(pattern, op);
    // The rest have the names of C's functions on floats.
    return std::string(nameOf(op.opcode)) + fill(op.operands.size() == 1 ? "f({A})" : "f({A}, {B})", op);
  }

  std::string expression(const Op& op) override {
    if (op.has(Reads | Writes)) return access(op);
    if (op.has(WarpWide)) return warpOp(op);
    switch (op.opcode) {
      case ThreadId: return fmt::format("threadIdx.{}", "xyz"[op.immediate]);
      case BlockId: return fmt::format("blockIdx.{}", "xyz"[op.immediate]);
      case Address: return storage_[op.immediate];
      case Barrier: return "asc_syncthreads()";
      case Fence: return op.access.scope == Scope::Block ? "asc_threadfence_block()" : "asc_threadfence()";
      case Trap: return "__trap()";
      default: break;
    }
    const Type type = kernel_.typeOf(op.operands.back());
    if (infoOf(op.opcode).u != TypeClass::None) return conversion(op, type, kernel_.typeOf(op.result()));
    return isPointer(op.result()) || isPointer(op.operands[0]) ? pointerArithmetic(op) : arithmetic(op, type);
  }

  const Elements elements_;
  std::vector<std::string> storage_;  ///< The names of the variables.
  std::set<std::string_view> helpers_;
};

}  // namespace

KernelText print(portable::Shader& shader, const std::string& name) { return Dialect(shader).print(name); }

}  // namespace rewarp::ascendc::simt
