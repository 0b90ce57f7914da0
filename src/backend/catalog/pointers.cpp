#include "backend/catalog/pointers.h"

#include <algorithm>
#include <array>
#include <unordered_set>

#include "analysis/provenance.h"
#include "ir/builder.h"
#include "ir/rewrite.h"
#include "ir/walk.h"
#include "transform/optimize.h"

namespace rewarp::catalog {

using namespace ir;
using analysis::Object;

namespace {

/// The kernel works on a copy of the struct, which the optimiser then takes apart.
void lift(Kernel& kernel, uint32_t index, std::vector<PointerField>& lifted) {
  const Parameter original = kernel.parameters[index];
  const auto isLifted = [](const Field& field) { return field.indirections == 1; };
  if (original.aggregateSize == 0 || std::ranges::none_of(original.layout.fields, isLifted)) return;

  std::vector<OpId> prologue;
  Builder b(kernel, prologue, kernel.location);
  const Value copy =
      b.leaf(Opcode::Address, kernel.addVariable({original.name, Variable::Space::Local, original.aggregateSize, 16}));
  const auto at = [&](Value base, uint64_t offset) {
    return b.emit(Opcode::PtrAdd, {base, b.constant(Type::I64, offset)});
  };
  std::vector<bool> isPointer(original.aggregateSize);
  for (const Field& field : original.layout.fields) {
    for (uint64_t i = 0; isLifted(field) && i < field.count; ++i) {
      const uint64_t offset = field.offset + 8 * i;
      const Value pointer = kernel.addParameter({.name = original.name + "." + field.path}, Type::Ptr);
      b.access(Opcode::Store, {at(copy, offset), pointer}, {.alignment = offset % 8 == 0 ? 8U : 1U});
      std::fill_n(isPointer.begin() + offset, 8, true);
      lifted.push_back({index, offset});
    }
  }
  for (uint32_t offset = 0, size = 0; offset < original.aggregateSize; offset += size) {
    const bool isWord =
        offset % 4 == 0 && offset + 4 <= original.aggregateSize && isPointer[offset] == isPointer[offset + 3];
    size = isWord ? 4 : 1;
    if (isPointer[offset]) continue;
    const Value part = b.load(isWord ? Type::I32 : Type::I8, at(original.value, offset), {.alignment = size});
    b.access(Opcode::Store, {at(copy, offset), part}, {.alignment = size});
  }
  std::erase_if(kernel.parameters[index].layout.fields, isLifted);
  replaceUses(kernel, kernel.body, {{original.value, copy}});
  kernel.body.ops.insert(kernel.body.ops.begin(), prologue.begin(), prologue.end());
}

/// Follows the values that may be, or be computed from, 64 bits that came from outside the kernel.
class Taint {
 public:
  explicit Taint(const Kernel& kernel) : kernel_(kernel), provenance_(kernel_) {
    for (const Parameter& parameter : kernel_.parameters) {
      if (kernel_.typeOf(parameter.value) == Type::I64) values_.insert(parameter.value);
    }
    for (size_t known = SIZE_MAX; known != values_.size() + variables_.size();) {
      known = values_.size() + variables_.size();
      walk(kernel_, kernel_.body, [&](OpId id) { spread(kernel_[id]); });
    }
  }

  bool has(Value value) const { return values_.contains(value); }

  bool mayBeParameter(Value value) const {
    return std::ranges::count(provenance_.of(value), Object::Kind::Parameter, &Object::kind) != 0;
  }

  bool leaksAddress(const Op& access) const {
    return access.has(Writes) && !provenance_.staysInBlock(access.operands[0]) && isAddress(access.operands.back());
  }

 private:
  static constexpr uint32_t kAnyVariable = UINT32_MAX;

  bool isAddress(Value value, int depth = 0) const {
    if (kernel_.typeOf(value) == Type::Ptr) return !provenance_.of(value).empty();
    const Op* op = kernel_.definition(value);
    if (op == nullptr || kernel_.typeOf(value) != Type::I64 || depth == 6) return false;
    constexpr std::array kKeepers{Opcode::Bitcast, Opcode::Add, Opcode::And, Opcode::Or, Opcode::Xor, Opcode::Select};
    return std::ranges::count(kKeepers, op->opcode) != 0 &&
           std::ranges::any_of(op->operands, [&](Value operand) { return isAddress(operand, depth + 1); });
  }

  bool isForeign(Object object) const {
    return object.kind != Object::Kind::Variable || variables_.contains(object.index) ||
           variables_.contains(kAnyVariable);
  }

  void flow(const Op& op, const std::vector<Value>& receivers) {
    for (size_t i = 0; i < receivers.size(); ++i) {
      if (has(op.operands[i])) values_.insert(receivers[i]);
    }
  }

  void spread(const Op& op) {
    if (op.opcode == Opcode::Loop) return flow(op, op.regions[0].parameters);
    if (op.target)
      return flow(op,
                  op.opcode == Opcode::Break ? kernel_[op.target].results : kernel_[op.target].regions[0].parameters);
    if (op.has(Writes) && has(op.operands.back())) {
      for (const Object object : provenance_.of(op.operands[0])) {
        if (object.kind == Object::Kind::Variable) variables_.insert(object.index);
        if (object.kind == Object::Kind::Unknown) variables_.insert(kAnyVariable);
      }
    }
    if (op.has(Construct) || op.results.empty()) return;
    const Type type = kernel_.typeOf(op.result());
    if (type != Type::I64 && type != Type::Ptr) return;
    // A pointer may come in halves.
    if (op.opcode == Opcode::Shl && kernel_.constant(op.operands[1]) == 32) values_.insert(op.result());
    // An offset does not change whose a pointer is.
    const bool isTainted =
        op.has(Reads)
            ? std::ranges::any_of(provenance_.of(op.operands[0]), [&](Object object) { return isForeign(object); })
        : op.opcode == Opcode::PtrAdd ? has(op.operands[0])
                                      : std::ranges::any_of(op.operands, [&](Value operand) { return has(operand); });
    if (isTainted) values_.insert(op.result());
  }

  const Kernel& kernel_;
  const analysis::Provenance provenance_;
  std::unordered_set<Value> values_;
  std::unordered_set<uint32_t> variables_;
};

}  // namespace

std::vector<PointerField> liftPointerFields(Kernel& kernel) {
  std::vector<PointerField> lifted;
  const auto count = static_cast<uint32_t>(kernel.parameters.size());
  for (uint32_t i = 0; i < count; ++i) lift(kernel, i, lifted);
  if (!lifted.empty()) transform::optimize(kernel);
  return lifted;
}

bool sharesPointersWithHost(Kernel kernel) {
  transform::optimize(kernel);
  const Taint taint(kernel);
  const auto isHosts = [&](Value value) { return kernel.typeOf(value) == Type::Ptr && taint.has(value); };
  return anyOp(kernel, kernel.body, [&](const Op& op) {
    // Null and the addresses of functions are the same everywhere, but a parameter's value is not.
    for (size_t i = 0; i < 2 && (op.opcode == Opcode::Eq || op.opcode == Opcode::Ne); ++i) {
      if (const std::optional<uint64_t> bits = kernel.constant(op.operands[i]))
        return *bits != 0 && taint.mayBeParameter(op.operands[1 - i]);
    }
    return std::ranges::any_of(op.operands, isHosts) || taint.leaksAddress(op);
  });
}

}  // namespace rewarp::catalog
