#include "backend/portable/flatten_memory.h"

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "analysis/provenance.h"
#include "backend/portable/expand_accesses.h"
#include "backend/portable/word_access.h"
#include "backend/simt/patterns.h"
#include "ir/expand.h"
#include "ir/memory.h"
#include "ir/rewrite.h"
#include "ir/walk.h"
#include "support/rounding.h"
#include "transform/queries.h"

namespace rewarp::portable {

using namespace ir;
using enum Opcode;
using analysis::Object;

namespace {

/// The high halves of pointers to variables. No processor has such addresses.
constexpr uint32_t kSharedTag = 0x7ffd0000;
constexpr uint32_t kLocalTag = 0x7ffc0000;
/// Where each space's first variable starts, so that no shared offset is null.
constexpr uint64_t kFirstOffset = 1024;

/// The low half of a pointer or an i64, computed in 32 bits as far as is easy.
Value lowHalf(Builder& b, Value value, int depth = 0) {
  const Kernel& kernel = b.kernel();
  if (const Op* op = kernel.definition(value); op != nullptr && depth < 6) {
    const auto low = [&](size_t i) { return lowHalf(b, op->operands[i], depth + 1); };
    if (op->opcode == PtrAdd) return b.emit(Add, {low(0), low(1)});
    if (op->opcode == Add || op->opcode == Sub || op->opcode == Mul) return b.emit(op->opcode, {low(0), low(1)});
    if (op->opcode == Shl && kernel.constant(op->operands[1]).value_or(32) < 32) return b.emit(Shl, {low(0), low(1)});
  }
  return b.emit(Trunc, Type::I32, {simt::toBits(b, value)});
}

class Flattener {
 public:
  Flattener(Shader& shader, const ir::Program& program, const Target& target, const Variant& variant)
      : shader_(shader),
        kernel_(shader.kernel),
        provenance_(kernel_),
        program_(program),
        target_(target),
        variant_(variant) {}

  void run() {
    placeVariables();
    walk(kernel_, kernel_.body, [&](OpId id) {
      const Op& op = kernel_[id];
      if (!op.has(Reads | Writes) || op.access.order == Order::None || accessSize(kernel_, op) != 8) return;
      for (const Object object : destinationsOf(op.operands[0])) {
        if (object.kind == Object::Kind::Unknown) continue;
        if (Array& array = shader_.arrays[arrayOf(object)]; array.kind != Array::Kind::Local) array.word = Type::I64;
      }
    });
    expandOps(kernel_, [&](Builder& b, const Op& op) { return rewrite(b, op); });
    if (target_.addressing != Target::Addressing::Pointers) loadParameters();
    for (const auto& [object, number] : numbers_) {
      Array& array = shader_.arrays[number];
      if (object.kind != Object::Kind::Variable) continue;
      array.length = std::max<uint64_t>(divideUp(kernel_.variables[object.index].size, sizeOf(array.word)), 1);
    }
    kernel_.variables.clear();
  }

 private:
  uint32_t tagOf(uint32_t variable) const {
    return analysis::isShared(kernel_.variables[variable]) ? kSharedTag : kLocalTag;
  }

  void placeVariables() {
    std::map<uint32_t, uint64_t> ends{{kSharedTag, kFirstOffset}, {kLocalTag, kFirstOffset}};
    for (uint32_t i = 0; i < kernel_.variables.size(); ++i) {
      const uint64_t alignment = std::max(kernel_.variables[i].alignment, 8U);
      uint64_t& end = ends[tagOf(i)];
      end = starts_.emplace_back(roundUp(end, alignment)) + kernel_.variables[i].size;
    }
  }

  /// Of the inputs that are in one buffer, the first stands for all.
  Object bufferOf(uint32_t input) const {
    const auto groupOf = [&](const Input& source) -> int64_t {
      if (variant_.aliases.empty() || (source.kind != Input::Kind::Argument && source.kind != Input::Kind::Global))
        return -1;
      return variant_
          .aliases[source.index + (source.kind == Input::Kind::Global ? program_.kernels[0].parameters.size() : 0)];
    };
    const int64_t group = groupOf(shader_.inputs[input]);
    if (group >= 0) input = std::ranges::find(shader_.inputs, group, groupOf) - shader_.inputs.begin();
    return {Object::Kind::Parameter, input};
  }

  /// Buffers and variables. Last comes Unknown, for memory that has addresses.
  std::set<Object> destinationsOf(Value pointer) const {
    const bool hasBuffers = target_.addressing == Target::Addressing::Buffers;
    std::set<Object> found;
    for (const Object object : provenance_.of(pointer)) {
      if (object.kind == Object::Kind::Variable) {
        found.insert(object);
      } else if (!hasBuffers) {
        found.insert(Object{});
      } else if (object.kind == Object::Kind::Parameter) {
        found.insert(bufferOf(object.index));
      }
      if (object.kind != Object::Kind::Unknown) continue;
      for (uint32_t i = 0; i < kernel_.variables.size(); ++i) {
        if (provenance_.escapes({Object::Kind::Variable, i})) found.insert({Object::Kind::Variable, i});
      }
      for (uint32_t i = 0; i < kernel_.parameters.size() && hasBuffers; ++i) {
        if (kernel_.typeOf(kernel_.parameters[i].value) == Type::Ptr && shader_.inputs[i].kind != Input::Kind::Log)
          found.insert(bufferOf(i));
      }
    }
    return found;
  }

  size_t arrayOf(Object object) {
    const auto [found, isNew] = numbers_.emplace(object, shader_.arrays.size());
    if (!isNew) return found->second;
    if (object.kind == Object::Kind::Parameter) {
      shader_.arrays.push_back(
          {.kind = Array::Kind::Buffer, .name = kernel_.parameters[object.index].name, .input = object.index});
    } else {
      shader_.arrays.push_back({tagOf(object.index) == kSharedTag ? Array::Kind::Shared : Array::Kind::Local,
                                kernel_.variables[object.index].name});
    }
    return found->second;
  }

  std::optional<Value> rewrite(Builder& b, const Op& op) {
    switch (op.opcode) {
      case Address: return b.constant(Type::Ptr, uint64_t{tagOf(op.immediate)} << 32 | starts_[op.immediate]);
      case IsShared: return b.withConstant(Eq, simt::highHalf(b, op.operands[0]), kSharedTag);
      case IsLocal: return b.withConstant(Eq, simt::highHalf(b, op.operands[0]), kLocalTag);
      case SharedOffset: return lowHalf(b, op.operands[0]);
      case SharedPointer:
        return b.emit(PtrAdd,
                      {b.constant(Type::Ptr, uint64_t{kSharedTag} << 32), b.emit(ZExt, Type::I64, op.operands)});
      default: break;
    }
    if (!op.has(Reads | Writes)) return std::nullopt;
    const std::set<Object> found = destinationsOf(op.operands[0]);
    const std::vector<Object> destinations(found.begin(), found.end());
    // Only a null pointer goes nowhere.
    if (destinations.empty()) return op.results.empty() ? Value{} : b.emit(Undef, kernel_.typeOf(op.result()));
    return dispatch(b, op, destinations);
  }

  Value offsetIn(Builder& b, Object object, Value pointer) const {
    const Value low = lowHalf(b, pointer);
    return object.kind == Object::Kind::Variable ? b.withConstant(Sub, low, starts_[object.index]) : low;
  }

  Value dispatch(Builder& b, const Op& op, std::span<const Object> destinations) {
    const Object object = destinations.front();
    const Value pointer = op.operands[0];
    const auto access = [&](Builder& in) {
      if (object.kind != Object::Kind::Unknown) {
        const size_t number = arrayOf(object);
        return accessWords(in, op, shader_.arrays[number], number, offsetIn(in, object, pointer));
      }
      return op.opcode == Load ? in.load(kernel_.typeOf(op.result()), pointer, op.access)
                               : in.access(op.opcode, op.operands, op.access);
    };
    if (destinations.size() == 1) return access(b);

    const Value high = simt::highHalf(b, pointer);
    Value isThere;
    if (object.kind == Object::Kind::Variable) {
      const Value isWithin = b.withConstant(ULt, offsetIn(b, object, pointer), kernel_.variables[object.index].size);
      isThere = b.emit(And, {b.withConstant(Eq, high, tagOf(object.index)), isWithin});
    } else {
      isThere = b.emit(Eq, {high, simt::highHalf(b, kernel_.parameters[object.index].value)});
    }
    return simt::choose(b, isThere, access, [&](Builder& in) { return dispatch(in, op, destinations.subspan(1)); });
  }

  void loadParameters() {
    const size_t number = shader_.arrays.size();
    const auto length = static_cast<uint32_t>(2 * (kernel_.parameters.size() + 1));
    Array& arguments =
        shader_.arrays.emplace_back(Array{.kind = Array::Kind::Arguments, .name = "arguments", .length = length});
    std::vector<OpId> prologue;
    Builder b(kernel_, prologue, kernel_.location);
    ValueMap loaded;
    for (size_t i = 0; i < kernel_.parameters.size(); ++i) {
      const Value parameter = kernel_.parameters[i].value;
      const Type type = kernel_.typeOf(parameter);
      const Value bits = loadWords(b, bitWidth(type) == 64 ? Type::I64 : Type::I32, {.alignment = 4}, arguments, number,
                                   b.constant(Type::I32, 8 * (i + 1)));
      loaded[parameter] = simt::fromBits(b, bits, type);
    }
    replaceUses(kernel_, kernel_.body, loaded);
    kernel_.body.ops.insert(kernel_.body.ops.begin(), prologue.begin(), prologue.end());
  }

  Shader& shader_;
  Kernel& kernel_;
  const analysis::Provenance provenance_;
  const ir::Program& program_;
  const Target& target_;
  const Variant& variant_;
  std::vector<uint64_t> starts_;  ///< Of each variable, in its space.
  std::map<Object, size_t> numbers_;
};

}  // namespace

bool pointersKeepTheirSpaces(const Kernel& kernel) {
  const analysis::Provenance provenance(kernel);
  for (uint32_t i = 0; i < kernel.variables.size(); ++i) {
    if (provenance.escapes({Object::Kind::Variable, i})) return false;
  }
  // A bit for each space. Null counts as global where it is compared, as a variable may be at 0 in its own space.
  enum Space : uint8_t { Global = 1, Shared = 2, Local = 4 };
  const auto spacesOf = [&](Value pointer) {
    unsigned spaces = 0;
    for (const Object object : provenance.of(pointer)) {
      spaces |= object.kind != Object::Kind::Variable                ? Global
                : analysis::isShared(kernel.variables[object.index]) ? Shared
                                                                     : Local;
    }
    return spaces == 0 ? unsigned{Global} : spaces;
  };
  const auto isMixed = [&](Value value) { return !std::has_single_bit(spacesOf(value)); };
  return !anyOp(kernel, kernel.body, [&](const Op& op) {
    if (transform::dependsOnLayout(op) || std::ranges::any_of(op.results, isMixed)) return true;
    if (op.opcode == Loop) return std::ranges::any_of(op.regions[0].parameters, isMixed);
    if (op.opcode == Eq || op.opcode == Ne) return spacesOf(op.operands[0]) != spacesOf(op.operands[1]);
    return isReadModifyWrite(op.opcode) && spacesOf(op.operands[0]) == Local;
  });
}

void flattenMemory(Shader& shader, const ir::Program& program, const Target& target, const Variant& variant) {
  Flattener(shader, program, target, variant).run();
}

}  // namespace rewarp::portable
