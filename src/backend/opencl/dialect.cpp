#include "backend/opencl/dialect.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "analysis/provenance.h"
#include "backend/source/c_printer.h"
#include "ir/memory.h"
#include "ir/walk.h"
#include "support/rounding.h"

namespace rewarp::opencl {

using namespace ir;
using enum Opcode;
using analysis::Object;

namespace {

constexpr std::string_view kTypes = R"(// CUDA code reads the same bytes as several types.
typedef uchar __attribute__((may_alias)) u8;
typedef ushort __attribute__((may_alias)) u16;
typedef uint __attribute__((may_alias)) u32;
typedef ulong __attribute__((may_alias)) u64;
typedef float __attribute__((may_alias)) f32;
)";

/// In memory. A 16-bit float is its bits, and a pointer a number.
std::string_view storedType(Type type) {
  if (type == Type::F32 || type == Type::F64) return nameOf(type);
  return sizeOf(type) == 1 ? "u8" : sizeOf(type) == 2 ? "u16" : sizeOf(type) == 4 ? "u32" : "u64";
}

/// What a serial shader's kernel hands to the function that does its work. PoCL 7 puts barriers of its own into a
/// kernel's loops, but not into those of a function that asks for no position. It does inline one level of calls where
/// Clang has left an `unreachable`, so there are two.
struct Handover {
  std::vector<std::string> declarations;
  std::vector<std::string> names;
  std::vector<std::string> arguments;

  void add(std::string_view type, const std::string& name, const std::string& argument) {
    declarations.push_back(fmt::format("{} {}", type, name));
    names.push_back(name);
    arguments.push_back(argument);
  }

  std::string define(std::string_view function, std::string_view body) const {
    return fmt::format("__attribute__((noinline)) void {}({}) {{\n{}}}\n\n", function, fmt::join(declarations, ", "),
                       body);
  }
};

class Dialect final : public source::CPrinter {
 public:
  Dialect(portable::Shader& shader, Passing passing) : CPrinter(shader), passing_(passing) {
    if (!shader.isFlat) findElements();
  }

  Source print() {
    const std::string entry = identifier(kernel_.name) + "kernel";
    for (const Parameter& parameter : kernel_.parameters) declareParameter(parameter);
    for (uint32_t i = 0; i < kernel_.variables.size(); ++i) declareVariable(i);
    for (const portable::Array& array : shader_.arrays) {
      declareArray(array.kind == portable::Array::Kind::Shared, storedType(array.word), array.name, array.length);
    }
    std::string body = printBody();
    body.insert(0, start_);

    std::string text = "#pragma OPENCL FP_CONTRACT OFF\n";
    if (usesWideAtomics_) text += "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n";
    if (usesDoubles_) text += "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";
    text += fmt::format("\n{}{}\n", kTypes, usesDoubles_ ? "typedef double __attribute__((may_alias)) f64;\n" : "");
    if (shader_.isSerial) {
      text += handover_.define("run_block", body);
      text += handover_.define("call_block", fmt::format("  run_block({});\n", fmt::join(handover_.names, ", ")));
      body = fmt::format("  call_block({});\n", fmt::join(handover_.arguments, ", "));
    }
    text += fmt::format("__attribute__((reqd_work_group_size({}, {}, {})))\n", shader_.block.x, shader_.block.y,
                        shader_.block.z);
    text += fmt::format("kernel void {}({}) {{\n{}{}}}\n", entry, fmt::join(parameters_, ", "), shared_, body);
    return {text, entry};
  }

 private:
  Syntax syntax() const override { return {"for (;;) {", "do {", "} while (0);"}; }

  /// An object that is only ever accessed as one type is declared with that.
  void findElements() {
    provenance_.emplace(kernel_);
    walk(kernel_, kernel_.body, [&](OpId id) {
      if (!kernel_[id].has(Reads | Writes)) return;
      const std::string_view type = stored(accessType(kernel_, kernel_[id]));
      for (const Object object : provenance_->of(kernel_[id].operands[0])) {
        if (std::string_view& element = elements_.emplace(object, type).first->second; element != type) element = "u8";
      }
    });
  }

  std::string_view stored(Type type) {
    usesDoubles_ |= type == Type::F64;
    return storedType(type);
  }

  bool isPointer(Value value) const { return provenance_ && kernel_.typeOf(value) == Type::Ptr; }

  std::string_view spaceOf(Value pointer) const {
    if (!provenance_ || provenance_->of(pointer).empty()) return "global";
    const Object object = provenance_->of(pointer).front();
    return object.kind != Object::Kind::Variable                 ? "global"
           : analysis::isShared(kernel_.variables[object.index]) ? "local"
                                                                 : "private";
  }

  /// Pointers that the kernel computes are to bytes.
  std::string_view elementOf(Value pointer) const {
    const bool isRoot = !kernel_[pointer].owner || kernel_.definition(pointer, Address) != nullptr;
    const auto found = isRoot ? elements_.find(provenance_->of(pointer).front()) : elements_.end();
    return found == elements_.end() ? "u8" : found->second;
  }

  std::string typeOf(Value value) override {
    const Type type = kernel_.typeOf(value);
    if (isPointer(value)) return fmt::format("{} {}*", spaceOf(value), elementOf(value));
    return std::string(type == Type::I1 ? "bool" : sizeOf(type) < 4 ? "u32" : stored(type));
  }

  std::string signedType(Type type) const override {
    return sizeOf(type) == 1 ? "char" : sizeOf(type) == 2 ? "short" : sizeOf(type) == 4 ? "int" : "long";
  }

  void addParameter(std::string_view type, const std::string& name) {
    parameters_.push_back(fmt::format("{} {}", type, name));
    handover_.add(type, name, name);
  }

  void declareParameter(const Parameter& parameter) {
    const std::string name = identifier(parameter.name);
    const std::string type = kernel_.typeOf(parameter.value) == Type::I1 ? "u32" : typeOf(parameter.value);
    setName(parameter.value, name);
    if (kernel_.typeOf(parameter.value) != Type::Ptr || (passing_ == Passing::Buffer && provenance_))
      return addParameter(type, name);
    if (passing_ == Passing::Address) {
      start_ += fmt::format("  {0} {1} = ({0}){1}address;\n", type, name);
      return addParameter("u64", name + "address");
    }
    const bool hasOffset = passing_ == Passing::BufferAndOffset;
    start_ += fmt::format("  {0} {1} = ({0})({1}buffer{2});\n", type, name, hasOffset ? " + " + name + "offset" : "");
    addParameter("global u8*", name + "buffer");
    if (hasOffset) addParameter("u64", name + "offset");
  }

  void declareVariable(uint32_t index) {
    const Variable& variable = kernel_.variables[index];
    const auto found = elements_.find({Object::Kind::Variable, index});
    const std::string_view element = found == elements_.end() ? "u8" : found->second;
    const uint64_t size = std::stoul(std::string(element.substr(1))) / 8;
    declareArray(analysis::isShared(variable), element, variable.name,
                 std::max<uint64_t>(divideUp(variable.size, size), 1),
                 variable.alignment > size ? fmt::format(" __attribute__((aligned({})))", variable.alignment) : "");
  }

  void declareArray(bool isShared, std::string_view element, std::string_view wantedName, uint64_t length,
                    std::string_view attribute = {}) {
    const std::string& name = storage_.emplace_back(identifier(wantedName));
    (isShared ? shared_ : start_) +=
        fmt::format("  {}{} {}[{}]{};\n", isShared ? "local " : "", element, name, length, attribute);
    if (isShared) handover_.add(fmt::format("local {}* restrict", element), name, name);
  }

  /// A call of `get_` and that name, which a serial shader's kernel makes for its function.
  std::string position(std::string_view what, uint64_t axis) {
    std::string call = fmt::format("(u32)get_{}({})", what, axis);
    if (!shader_.isSerial) return call;
    std::string name = fmt::format("{}_{}", what, "xyz"[axis]);
    if (std::ranges::count(handover_.arguments, call) == 0) handover_.add("u32", name, call);
    return name;
  }

  std::string literal(Type type, uint64_t bits) override {
    if (type == Type::I1) return bits != 0 ? "true" : "false";
    if (type == Type::Ptr && provenance_) return bits == 0 ? "0" : fmt::format("(global u8*){:#x}ul", bits);
    const bool isWide = bitWidth(type) == 64;
    if (type != Type::F32 && type != Type::F64) {
      return (bits < 100'000 ? std::to_string(bits) : fmt::format("{:#x}", bits)) + (isWide ? "ul" : "u");
    }
    usesDoubles_ |= isWide;
    const double value = decodeFloat(bits, type);
    if (!std::isfinite(value))
      return fmt::format("as_{}({:#x}{})", isWide ? "double" : "float", bits, isWide ? "ul" : "u");
    return isWide ? fmt::format("{:#}", value) : fmt::format("{:#}f", static_cast<float>(value));
  }

  std::string converted(Value from, Value to) override {
    return isPointer(to) ? pointerAs(from, spaceOf(to), "u8") : text(from);
  }

  /// Only a pointer into nothing changes its space.
  std::string pointerAs(Value pointer, std::string_view space, std::string_view element) {
    const bool isLiteral = kernel_.constant(pointer) || kernel_.definition(pointer, Undef) != nullptr;
    if (!isPointer(pointer)) return fmt::format("({} {}*){}", space, element, grouped(pointer));
    if (spaceOf(pointer) == space && elementOf(pointer) == element && !isLiteral) return grouped(pointer);
    return fmt::format("({} {}*){}{}", space, element, spaceOf(pointer) == space ? "" : "(size_t)", grouped(pointer));
  }

  /// An i64, as an index that may be negative.
  std::string signedIndex(Value index) {
    const Op* op = inlined(index);
    if (op != nullptr && op->opcode == ZExt && kernel_.typeOf(op->operands[0]) == Type::I32)
      return grouped(op->operands[0]);
    if (op != nullptr && op->opcode == SExt && kernel_.typeOf(op->operands[0]) == Type::I32)
      return fill("(int){a}", *op);
    const std::optional<uint64_t> bits = kernel_.constant(index);
    return bits && *bits != uint64_t{1} << 63 ? std::to_string(static_cast<int64_t>(*bits)) : "(long)" + grouped(index);
  }

  /// What an access of `element` touches, as an lvalue.
  std::string place(const Op& op, std::string_view element, bool isVolatile) {
    const Value address = op.operands[0];
    const auto inArray = shader_.elementOf(op);
    const std::string_view space = !inArray                                               ? spaceOf(address)
                                   : inArray->array.kind == portable::Array::Kind::Shared ? "local"
                                                                                          : "private";
    if (inArray) {
      const std::string word = fmt::format("{}[{}]", storage_[inArray->number], text(inArray->index));
      return isVolatile || element != storedType(inArray->array.word)
                 ? fmt::format("*(volatile {} {}*)&{}", space, element, word)
                 : word;
    }
    if (isVolatile) return fmt::format("*(volatile {} {}*){}", space, element, grouped(address));

    const auto indexed = [&](Value base, const std::string& index) {
      const std::string array = pointerAs(base, space, element);
      return fmt::format("{}[{}]", array.starts_with('(') ? "(" + array + ")" : array, index);
    };
    const uint32_t size = accessSize(kernel_, op);
    if (const Op* sum = inlined(address); sum != nullptr && sum->opcode == PtrAdd && provenance_) {
      const Value offset = sum->operands[1];
      if (size == 1) return indexed(sum->operands[0], signedIndex(offset));
      if (const std::optional<uint64_t> bytes = kernel_.constant(offset); bytes && *bytes % size == 0) {
        return indexed(sum->operands[0], std::to_string(static_cast<int64_t>(*bytes) / size));
      }
      if (const Op* scaled = inlined(offset); scaled != nullptr && scaled->opcode == Shl &&
                                              kernel_.constant(scaled->operands[1]) == std::countr_zero(size)) {
        return indexed(sum->operands[0], signedIndex(scaled->operands[0]));
      }
    }
    return "*" + pointerAs(address, space, element);
  }

  std::string access(const Op& op) {
    const Type type = accessType(kernel_, op);
    if (op.opcode == Load || op.opcode == Store) {
      const std::string lvalue = place(op, stored(type), !isPlainAccess(op));
      const bool movesPointer = type == Type::Ptr && provenance_;
      if (op.opcode == Load) return (movesPointer ? "(global u8*)" : "") + lvalue;
      return lvalue + " = " + (movesPointer ? "(u64)" + grouped(op.operands[1]) : text(op.operands[1]));
    }
    static const std::map<Opcode, std::string_view> kNames{
        {AtomicAdd, "add"},       {AtomicAnd, "and"},    {AtomicOr, "or"},    {AtomicXor, "xor"},
        {AtomicSMin, "min"},      {AtomicSMax, "max"},   {AtomicUMin, "min"}, {AtomicUMax, "max"},
        {AtomicExchange, "xchg"}, {AtomicCas, "cmpxchg"}};
    usesWideAtomics_ |= type == Type::I64;
    const bool isSigned = op.opcode == AtomicSMin || op.opcode == AtomicSMax;
    return fmt::format("{}_{}({}, {})", type == Type::I64 ? "atom" : "atomic", kNames.at(op.opcode),
                       place(op, isSigned ? "int" : stored(type), true).substr(1),
                       fill(isSigned                 ? "(int){b}"
                            : op.opcode == AtomicCas ? "{B}, {C}"
                                                     : "{B}",
                            op));
  }

  std::string conversion(const Op& op, Type from, Type to) {
    if (std::string common = commonConversion(op); !common.empty()) return common;
    const std::string type = typeOf(op.result());
    switch (op.opcode) {
      case FToS: return castThrough(op, signedType(to));
      case Bitcast:
        if (sizeOf(to) < 4 || from == to) return converted(op.operands[0], op.result());
        if (to == Type::Ptr && from == Type::F64) return fmt::format("({})as_ulong({})", type, text(op.operands[0]));
        if (from == Type::Ptr && to == Type::F64) return fill("as_double((u64){a})", op);
        if (isFloat(from) || isFloat(to)) {
          return fmt::format("as_{}({})",
                             to == Type::F32   ? "float"
                             : to == Type::F64 ? "double"
                             : to == Type::I32 ? "uint"
                                               : "ulong",
                             text(op.operands[0]));
        }
        [[fallthrough]];
      default: return fmt::format("({}){}", type, grouped(op.operands[0]));
    }
  }

  std::string pointerArithmetic(const Op& op) {
    if (op.opcode == PtrAdd) return converted(op.operands[0], op.result()) + " + " + signedIndex(op.operands[1]);
    if (op.opcode == Select) {
      return fmt::format("{} ? {} : {}", grouped(op.operands[0]), converted(op.operands[1], op.result()),
                         converted(op.operands[2], op.result()));
    }
    const std::string_view space = spaceOf(op.operands[0]);
    return fmt::format("{} {} {}", pointerAs(op.operands[0], space, "u8"),
                       op.opcode == Eq ? "==" : "!=", pointerAs(op.operands[1], space, "u8"));
  }

  std::string expression(const Op& op) override {
    if (op.has(Reads | Writes)) return access(op);
    switch (op.opcode) {
      case ThreadId: return position("local_id", op.immediate);
      case BlockId: return position("group_id", op.immediate);
      case GridDim: return position("num_groups", op.immediate);
      case Address: return storage_[op.immediate];
      case Barrier: return "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)";
      case Fence: return "mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)";
      default: break;
    }
    const Type type = kernel_.typeOf(op.operands.back());
    if (infoOf(op.opcode).u != TypeClass::None) return conversion(op, type, kernel_.typeOf(op.result()));
    if (isPointer(op.result()) || isPointer(op.operands[0])) return pointerArithmetic(op);
    if (op.opcode == Xor && type == Type::I1)
      return fill(kernel_.constant(op.operands[1]) == 1 ? "!{a}" : "{a} != {b}", op);
    if (const std::string_view pattern = commonPattern(op.opcode); !pattern.empty()) return fill(pattern, op);

    const auto withSign = [&](std::string_view pattern) {
      return fill(fmt::format(fmt::runtime(pattern), fmt::format("({}){{a}}", signedType(type)),
                              fmt::format("({}){{b}}", signedType(type)), storedType(type)),
                  op);
    };
    if (const std::string_view pattern = signedPattern(op.opcode); !pattern.empty()) return withSign(pattern);
    switch (op.opcode) {
      case Select: return fill("{a} ? {b} : {c}", op);
      case SMulHigh: return withSign("({2})mul_hi({0}, {1})");
      case UMulHigh: return fill("mul_hi({A}, {B})", op);
      // The rest have the names of OpenCL's functions.
      default: return std::string(nameOf(op.opcode)) + fill(op.operands.size() == 1 ? "({A})" : "({A}, {B})", op);
    }
  }

  const Passing passing_;
  std::optional<analysis::Provenance> provenance_;  ///< None where pointers are numbers.
  std::map<Object, std::string_view> elements_;
  std::vector<std::string> storage_;  ///< The names of the variables, or of the arrays.
  std::vector<std::string> parameters_;
  Handover handover_;
  std::string shared_;  ///< Declarations that only a kernel may hold.
  std::string start_;   ///< The others.
  bool usesDoubles_ = false;
  bool usesWideAtomics_ = false;
};

}  // namespace

portable::Target standardTarget() {
  return {.name = "OpenCL", .missingOps = {TrailingZeros, BitReverse}, .hasCLibrary = true};
}

Source print(portable::Shader& shader, Passing passing) { return Dialect(shader, passing).print(); }

}  // namespace rewarp::opencl
