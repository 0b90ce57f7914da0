#include "backend/ptx/select/addresses.h"

#include <algorithm>
#include <bit>
#include <tuple>

#include "ir/walk.h"

namespace rewarp::nvptx {

using namespace ir;
using enum Opcode;

namespace {

constexpr uint32_t kWidestZeros = std::countr_zero(kWidestAccess);
/// A sum that uses a value twice at each level would take time exponential in its depth.
constexpr int kMaxDepth = 12;

}  // namespace

Addresses::Addresses(const Kernel& kernel, const Target& target)
    : kernel_(kernel), target_(target), ranges_(kernel, target.block) {
  for (size_t i = 0; i < target.multiples.size(); ++i) {
    const Value value = kernel.parameters[i].value;
    const uint64_t multiple = target.multiples[i];
    if (!isInteger(kernel.typeOf(value)) || multiple == 1) continue;
    ranges_.assume(value,
                   {0, allOnes(kernel.typeOf(value)) & -multiple, static_cast<uint32_t>(std::countr_zero(multiple))});
  }
  std::map<std::tuple<Opcode, Type, uint64_t, std::vector<Value>>, Value> known;
  walk(kernel, kernel.body, [&](OpId id) {
    const Op& op = kernel[id];
    if (!op.has(Pure)) return;
    ranges_.update(op);
    std::vector<Value> operands = op.operands;
    for (Value& operand : operands) operand = representative(operand);
    const std::tuple key(op.opcode, kernel.typeOf(op.result()), op.immediate, std::move(operands));
    representatives_[op.result()] = known.try_emplace(key, op.result()).first->second;
  });
}

Value Addresses::representative(Value value) const {
  const auto found = representatives_.find(value);
  return found == representatives_.end() ? value : found->second;
}

/// Code generation aligns every variable for the widest access.
uint32_t Addresses::trailingZeros(Value value) const {
  if (kernel_.typeOf(value) != Type::Ptr) return std::min(ranges_.of(value).trailingZeros, kWidestZeros);
  if (kernel_.definition(value, Address) != nullptr) return kWidestZeros;
  const ValueInfo& info = kernel_[value];
  const bool isKnown = info.kind == ValueInfo::Kind::KernelParameter && info.position < target_.multiples.size();
  return isKnown ? std::countr_zero(target_.multiples[info.position]) : 0;
}

void Addresses::addTerm(LinearAddress& sum, LinearAddress::Term term, uint64_t factor) const {
  const uint32_t zeros = std::min<uint32_t>(trailingZeros(term.value) + std::countr_zero(factor), kWidestZeros);
  sum.alignment = std::min(sum.alignment, 1U << zeros);
  term.value = representative(term.value);
  sum.terms[term] += factor;
}

void Addresses::addExtended(LinearAddress& sum, const Op& extension, uint64_t factor) const {
  Value index = extension.operands[0];
  const Type type = kernel_.typeOf(index);
  if (const std::optional<uint64_t> bits = kernel_.constant(index)) {
    sum.offset += factor * (extension.opcode == SExt ? signExtend(*bits, type) : *bits);
    return;
  }
  uint64_t added = 0;
  for (const Op* op = nullptr; type == Type::I32 && (op = kernel_.definition(index)) != nullptr;) {
    if (op->opcode != Add && op->opcode != Sub) break;
    const size_t side = op->opcode == Add && kernel_.constant(op->operands[0]) ? 0 : 1;
    const std::optional<uint64_t> bits = kernel_.constant(op->operands[side]);
    if (!bits) break;
    added += op->opcode == Add ? *bits : -*bits;
    index = op->operands[1 - side];
  }
  const int64_t constant = signExtend(added & allOnes(type), type);
  sum.offset += factor * constant;
  sum.carries.push_back(constant >> trailingZeros(index));
  addTerm(sum, {index, extension.opcode}, factor);
}

void Addresses::add(LinearAddress& sum, Value value, uint64_t factor, int depth) const {
  const Op* op = depth < kMaxDepth ? kernel_.definition(value) : nullptr;
  const auto constantAt = [&](size_t index) { return kernel_.constant(op->operands[index]); };
  switch (op != nullptr ? op->opcode : Undef) {
    case Constant: sum.offset += factor * op->immediate; return;
    case SExt:
    case ZExt: return addExtended(sum, *op, factor);
    case PtrAdd:
    case Add:
    case Sub:
      add(sum, op->operands[0], factor, depth + 1);
      return add(sum, op->operands[1], op->opcode == Sub ? -factor : factor, depth + 1);
    case Mul:
      if (constantAt(0)) return add(sum, op->operands[1], factor * *constantAt(0), depth + 1);
      if (constantAt(1)) return add(sum, op->operands[0], factor * *constantAt(1), depth + 1);
      break;
    case Shl:
      if (constantAt(1).value_or(64) < 64) return add(sum, op->operands[0], factor << *constantAt(1), depth + 1);
      break;
    default: break;
  }
  addTerm(sum, {value, Bitcast}, factor);
}

LinearAddress Addresses::of(Value pointer) const {
  LinearAddress sum;
  add(sum, pointer, 1, 0);
  return sum;
}

}  // namespace rewarp::nvptx
