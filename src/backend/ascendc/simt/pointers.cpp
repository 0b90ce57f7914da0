#include "backend/ascendc/simt/pointers.h"

#include <algorithm>
#include <bit>
#include <set>

#include "backend/portable/expand_accesses.h"
#include "backend/simt/patterns.h"
#include "ir/expand.h"
#include "ir/memory.h"

namespace rewarp::ascendc::simt {

using namespace ir;
using enum Opcode;
using analysis::Object;

namespace {

constexpr int kDeepestSum = 4;

/// `bytes` over 2 to the `shift`, if the arithmetic shows that to be exact. An extension is made anew, so that it
/// becomes part of the subscript.
Value divide(Builder& b, Value bytes, uint32_t shift, int depth = 0) {
  const Kernel& kernel = b.kernel();
  const Op* op = kernel.definition(bytes);
  if (shift == 0) {
    const bool extends = op != nullptr && (op->opcode == SExt || op->opcode == ZExt);
    return extends ? b.emit(op->opcode, Type::I64, op->operands) : bytes;
  }
  if (op == nullptr || depth > kDeepestSum) return {};
  const auto part = [&](size_t operand, uint32_t by) { return divide(b, op->operands[operand], by, depth + 1); };
  switch (op->opcode) {
    case Constant:
      if (op->immediate % (1U << shift) != 0) return {};
      return b.constant(Type::I64, static_cast<int64_t>(op->immediate) >> shift);
    case Shl: {
      const uint64_t amount = kernel.constant(op->operands[1]).value_or(0);
      if (amount < shift) return {};
      return amount == shift ? part(0, 0) : b.withConstant(Shl, part(0, 0), amount - shift);
    }
    case Mul: {
      const Value factor = part(1, shift);
      if (!factor) return {};
      return kernel.constant(factor) == 1 ? part(0, 0) : b.emit(Mul, {part(0, 0), factor});
    }
    case Add:
    case Sub: {
      const Value left = part(0, shift);
      const Value right = part(1, shift);
      return left && right ? b.emit(op->opcode, {left, right}) : Value{};
    }
    default: return {};
  }
}

}  // namespace

Type storedType(Type type) { return type == Type::F32 ? type : integerLike(type); }

Elements::Elements(const Kernel& kernel) : provenance_(kernel) {
  walk(kernel, kernel.body, [&](OpId id) {
    if (!kernel[id].has(Reads | Writes)) return;
    const Type type = storedType(accessType(kernel, kernel[id]));
    for (const Object object : provenance_.of(kernel[id].operands[0])) {
      if (Type& known = types_.emplace(object, type).first->second; sizeOf(type) < sizeOf(known)) known = type;
    }
  });
}

Type Elements::of(Object object) const {
  const auto found = types_.find(object);
  return found == types_.end() ? Type::I8 : found->second;
}

Type Elements::of(Value pointer) const {
  const std::vector<Object>& objects = provenance_.of(pointer);
  const Type first = objects.empty() ? Type::I8 : of(objects.front());
  return std::ranges::all_of(objects, [&](Object object) { return of(object) == first; }) ? first : Type::I8;
}

void indexByElements(Kernel& kernel) {
  const Elements elements(kernel);
  walkRegions(kernel, kernel.body, [&](Region& region) {
    for (const OpId id : std::exchange(region.ops, {})) {
      Op& op = kernel[id];
      Builder b(kernel, region.ops, op.location);
      if (op.opcode == PtrAdd) {
        if (const Value index = divide(b, op.operands[1], std::countr_zero(sizeOf(elements.of(op.result()))))) {
          op.operands[1] = index;
          op.immediate = 1;
        }
      }
      b.append(id);
    }
  });
}

void bypassDataCache(Kernel& kernel) {
  if (!anyOp(kernel, kernel.body, [](const Op& op) { return op.opcode == Fence && op.access.scope != Scope::Block; }))
    return;
  const analysis::Provenance provenance(kernel);
  std::set<Object> written;
  walk(kernel, kernel.body, [&](OpId id) {
    if (!kernel[id].has(Writes)) return;
    for (const Object object : provenance.of(kernel[id].operands[0])) written.insert(object);
  });
  const auto mayBeStale = [&](Object object) {
    return object.kind != Object::Kind::Variable &&
           (object.kind == Object::Kind::Unknown || written.contains(object) || written.contains(Object{}));
  };
  walk(kernel, kernel.body, [&](OpId id) {
    Op& op = kernel[id];
    if (op.opcode == Load && std::ranges::any_of(provenance.of(op.operands[0]), mayBeStale))
      op.access.isVolatile = true;
  });
}

void expandLocalAtomics(Kernel& kernel) {
  const analysis::Provenance provenance(kernel);
  const auto isLocal = [&](Object object) {
    return object.kind == Object::Kind::Variable && !analysis::isShared(kernel.variables[object.index]);
  };
  expandOps(kernel, [&](Builder& b, const Op& op) -> Value {
    if (!isReadModifyWrite(op.opcode)) return {};
    const Value address = op.operands[0];
    if (std::ranges::none_of(provenance.of(address), isLocal)) return {};
    const auto plainly = [&](Builder& in) {
      const Access access{.alignment = op.access.alignment};
      const Value old = in.load(kernel.typeOf(op.result()), address, access);
      in.access(Store, {address, portable::applyAtomic(in, op.opcode, old, std::span(op.operands).subspan(1))}, access);
      return old;
    };
    if (std::ranges::all_of(provenance.of(address), isLocal)) return plainly(b);
    return rewarp::simt::choose(b, b.emit(IsLocal, {address}), plainly,
                                [&](Builder& in) { return in.access(op.opcode, op.operands, op.access); });
  });
}

}  // namespace rewarp::ascendc::simt
