#include "backend/webgpu/dialect.h"

#include <fmt/core.h>

#include <map>
#include <set>

#include "backend/source/printer.h"

namespace rewarp::webgpu {

using namespace ir;
using enum Opcode;
using portable::Array;

namespace {

constexpr std::string_view kExact = R"(
// WGSL lets a driver rearrange arithmetic. It cannot see through this, as it does not know that `zero` is 0.
var<private> zero: u32;
fn exact(x: f32) -> f32 { return bitcast<f32>(bitcast<u32>(x) ^ zero); }
)";

constexpr std::string_view kExactDouble =
    "fn exact64(x: f64) -> f64 { return bitcast<f64>(bitcast<u64>(x) ^ u64(zero)); }\n";

/// WGSL's own may fail for no reason.
constexpr std::string_view kCompareAndSwap = R"(
fn {0}cas(index: u32, expected: u32, desired: u32) -> u32 {{
  var result = atomicCompareExchangeWeak(&{0}[index], expected, desired);
  while (!result.exchanged && result.old_value == expected) {{
    result = atomicCompareExchangeWeak(&{0}[index], expected, desired);
  }}
  return result.old_value;
}}
)";

std::string_view typeName(Type type) {
  if (type == Type::F32 || type == Type::F64) return nameOf(type);
  return type == Type::I1 ? "bool" : bitWidth(type) == 64 ? "u64" : "u32";
}

std::string_view signedName(Type type) { return bitWidth(type) == 64 ? "i64" : "i32"; }

class Dialect final : public source::Printer {
 public:
  explicit Dialect(portable::Shader& shader) : Printer(shader) {}

  std::string print() {
    std::string top = describeArguments();
    std::string start;
    for (size_t number = 0; number < shader_.arrays.size(); ++number) {
      const Array& array = shader_.arrays[number];
      const std::string& name = arrays_.emplace_back(identifier(array.name));
      const std::string_view word = array.isAtomic ? "atomic<u32>" : "u32";
      switch (array.kind) {
        case Array::Kind::Shared:
          top += fmt::format("var<workgroup> {}: array<{}, {}>;\n", name, word, array.length);
          break;
        case Array::Kind::Local: start += fmt::format("  var {}: array<u32, {}>;\n", name, array.length); break;
        case Array::Kind::Buffer:
          writesBuffers_ |= array.isWritten;
          top += fmt::format("@group(0) @binding({}) var<storage, {}> {}: array<{}>;\n", number,
                             array.isWritten || array.isAtomic ? "read_write" : "read", name, word);
          break;
        case Array::Kind::Arguments:
          // Not a uniform buffer, whose values a driver may compile in, that of `zero` too.
          top += fmt::format("@group(0) @binding({}) var<storage, read> {}: array<u32, {}>;\n", number, name,
                             array.length);
          start += fmt::format("  zero = {}[0];\n", name);
          break;
      }
    }
    const std::string body = printBody();
    top += kExact;
    if (usesDoubles_) top += kExactDouble;
    for (const std::string& array : swapped_) top += fmt::format(kCompareAndSwap, array);
    return top + fmt::format(
                     "\n@compute @workgroup_size({}, {}, {})\n"
                     "fn main(@builtin(local_invocation_id) thread: vec3<u32>, @builtin(workgroup_id) block: "
                     "vec3<u32>) {{\n{}{}}}\n",
                     shader_.block.x, shader_.block.y, shader_.block.z, start, body);
  }

 private:
  Syntax syntax() const override { return {"loop {", "loop {", "}", true}; }

  std::string describeArguments() {
    std::string text =
        "// The arguments take 8 bytes each. A pointer is an offset in bytes, and then a number that is its buffer's "
        "alone.\n"
        "//   0: zero\n";
    for (size_t i = 0; i < kernel_.parameters.size(); ++i) {
      text += fmt::format("//   {}: {} ({})\n", 8 * (i + 1), plain(kernel_.parameters[i].name),
                          nameOf(kernel_.typeOf(kernel_.parameters[i].value)));
    }
    return text;
  }

  std::string literal(Type type, uint64_t bits) override {
    if (type == Type::I1) return bits != 0 ? "true" : "false";
    if (type == Type::F32)
      return fmt::format("bitcast<f32>(zero ^ {:#x}u /* {} */)", bits, static_cast<float>(decodeFloat(bits, type)));
    if (type == Type::F64)
      return fmt::format("bitcast<f64>(u64(zero) ^ {:#x}lu /* {} */)", bits, decodeFloat(bits, type));
    return (bits < 100'000 ? std::to_string(bits) : fmt::format("{:#x}", bits)) + (bitWidth(type) == 64 ? "lu" : "u");
  }

  std::string declaration(Value value, const std::string& name, bool isVariable) override {
    return isVariable ? fmt::format("var {}: {}", name, typeName(kernel_.typeOf(value))) : "let " + name;
  }

  std::string exact(Type type, const std::string& text) {
    usesDoubles_ |= type == Type::F64;
    return fmt::format("exact{}({})", type == Type::F64 ? "64" : "", text);
  }

  std::string access(const Op& op) {
    const auto [array, number, index] = *shader_.elementOf(op);
    const std::string& name = arrays_[number];
    // WGSL rejects a constant index that is out of bounds, even where no thread gets to it.
    const bool isBeyond = kernel_.constant(index).value_or(0) >= (array.length != 0 ? array.length : 1U << 30);
    const std::string position = isBeyond ? "0u" : text(index);
    const std::string word = fmt::format("{}[{}]", name, position);
    if (!array.isAtomic) return op.opcode == Load ? word : word + fill(" = {B}", op);
    if (op.opcode == AtomicCas)
      return fmt::format("{}cas({}, {})", *swapped_.insert(name).first, position, fill("{B}, {C}", op));
    static const std::map<Opcode, std::string_view> kNames{
        {Load, "Load"},     {Store, "Store"},    {AtomicAdd, "Add"},  {AtomicAnd, "And"},          {AtomicOr, "Or"},
        {AtomicXor, "Xor"}, {AtomicUMin, "Min"}, {AtomicUMax, "Max"}, {AtomicExchange, "Exchange"}};
    return fmt::format("atomic{}(&{}{})", kNames.at(op.opcode), word, op.opcode == Load ? "" : fill(", {B}", op));
  }

  std::string conversion(const Op& op, Type from, Type to) {
    const std::string x = text(op.operands[0]);
    const auto cast = [&](const std::string& text) { return fmt::format("{}({})", typeName(to), text); };
    switch (op.opcode) {
      case Trunc: {
        const std::string word = from == Type::I64 ? "u32(" + x + ")" : grouped(op.operands[0]);
        if (to == Type::I1) return fmt::format("({} & 1u) != 0u", word);
        return to == Type::I32 ? word : fmt::format("{} & {:#x}u", word, allOnes(to));
      }
      case SExt: {
        if (from == Type::I1) return fmt::format("select({}, {}, {})", literal(to, 0), literal(to, allOnes(to)), x);
        const std::string word = from == Type::I32
                                     ? "bitcast<i32>(" + x + ")"
                                     : fmt::format("extractBits(bitcast<i32>({}), 0u, {}u)", x, bitWidth(from));
        return to == Type::I64 ? "u64(i64(" + word + "))" : cast(word) + (to == Type::I16 ? " & 0xffffu" : "");
      }
      case Bitcast: return typeName(from) == typeName(to) ? x : fmt::format("bitcast<{}>({})", typeName(to), x);
      case SToF: return exact(to, cast(fmt::format("bitcast<{}>({})", signedName(from), x)));
      case UToF:
      case FConvert: return exact(to, cast(x));
      case FToS: return cast(fmt::format("{}({})", signedName(to), x));
      default: return typeName(from) == typeName(to) ? x : cast(x);
    }
  }

  /// That of a shift is always a u32.
  std::string amount(Value value) {
    if (const std::optional<uint64_t> bits = kernel_.constant(value)) return literal(Type::I32, *bits);
    return kernel_.typeOf(value) == Type::I64 ? "u32(" + text(value) + ")" : grouped(value);
  }

  std::string floatArithmetic(const Op& op, Type type) {
    if (op.opcode == FAbs) return fill("abs({A})", op);
    if (op.opcode == Rint) return fill("round({A})", op);
    // WGSL's != is false for a NaN in some implementations.
    std::string pattern(op.opcode == FNe ? "!({a} == {b})" : commonPattern(op.opcode));
    // x - x is not 0 for every x, nor x == x true.
    if (const size_t at = pattern.find("{b}");
        at != std::string::npos && op.operands[0] == op.operands[1] && op.opcode != FMul) {
      pattern.replace(at, 3, exact(type, "{B}"));
    }
    return kernel_.typeOf(op.result()) == Type::I1 || op.opcode == FNeg ? fill(pattern, op)
                                                                        : exact(type, fill(pattern, op));
  }

  std::string expression(const Op& op) override {
    if (op.has(Reads | Writes)) return access(op);
    if (op.opcode == ThreadId) return fmt::format("thread.{}", "xyz"[op.immediate]);
    if (op.opcode == BlockId) return fmt::format("block.{}", "xyz"[op.immediate]);
    if (op.opcode == Barrier) return writesBuffers_ ? "storageBarrier(); workgroupBarrier()" : "workgroupBarrier()";
    const Type type = kernel_.typeOf(op.operands.back());
    if (infoOf(op.opcode).u != TypeClass::None) return conversion(op, type, kernel_.typeOf(op.result()));
    if (infoOf(op.opcode).t == TypeClass::Float) return floatArithmetic(op, type);

    const auto withSign = [&](std::string_view pattern) {
      return fill(fmt::format(fmt::runtime(pattern), fmt::format("bitcast<{}>({{A}})", signedName(type)),
                              fmt::format("bitcast<{}>({{B}})", signedName(type)), typeName(type)),
                  op);
    };
    switch (op.opcode) {
      // In brackets, since WGSL would take `a < b, c > d` for a template's arguments.
      case Select: return fill("select({c}, {b}, {a})", op);
      case Xor:
        return fill(type != Type::I1 ? "{a} ^ {b}" : kernel_.constant(op.operands[1]) == 1 ? "!{a}" : "{a} != {b}", op);
      case Shl: return fill("{a} << ", op) + amount(op.operands[1]);
      case LShr: return fill("{a} >> ", op) + amount(op.operands[1]);
      case AShr: return withSign("{2}({0} >> ") + amount(op.operands[1]) + ")";
      case SLt: return withSign("{0} < {1}");
      case SLe: return withSign("{0} <= {1}");
      case SDiv: return withSign("{2}({0} / {1})");
      case SMin: return withSign("{2}(min({0}, {1}))");
      case SMax: return withSign("{2}(max({0}, {1}))");
      case PopCount: return fill("countOneBits({A})", op);
      case LeadingZeros: return fill("countLeadingZeros({A})", op);
      case TrailingZeros: return fill("countTrailingZeros({A})", op);
      case BitReverse: return fill("reverseBits({A})", op);
      default: return fill(commonPattern(op.opcode), op);
    }
  }

  std::vector<std::string> arrays_;
  std::set<std::string> swapped_;  ///< The arrays that need a compare-and-swap.
  bool writesBuffers_ = false;
  bool usesDoubles_ = false;
};

}  // namespace

portable::Target standardTarget() {
  return {.name = "WebGPU",
          .addressing = portable::Target::Addressing::Buffers,
          .missingOps = {SMulHigh, UMulHigh, SRem},
          .hasWideAtomics = false};
}

std::string print(portable::Shader& shader) { return Dialect(shader).print(); }

}  // namespace rewarp::webgpu
