#include "analysis/provenance.h"

#include <algorithm>

#include "ir/walk.h"

namespace rewarp::analysis {

using ir::Opcode;
using Kind = Object::Kind;

namespace {

bool insert(std::vector<Object>& set, Object object) {
  const auto at = std::lower_bound(set.begin(), set.end(), object);
  if (at != set.end() && *at == object) return false;
  set.insert(at, object);
  return true;
}

bool merge(std::vector<Object>& set, const std::vector<Object>& more) {
  bool changed = false;
  for (const Object object : more) changed |= insert(set, object);
  return changed;
}

/// The operand through which a pointer leaves the analysis's sight.
ir::Value leakedOperand(const ir::Op& op) {
  if (op.opcode == Opcode::Bitcast) return op.operands[0];
  if (op.opcode == Opcode::Store || op.opcode == Opcode::Print || ir::isShuffle(op.opcode)) return op.operands[1];
  return {};
}

}  // namespace

bool isShared(const ir::Variable& variable) {
  return variable.space == ir::Variable::Space::Shared || variable.space == ir::Variable::Space::DynamicShared;
}

Provenance::Provenance(const ir::Kernel& kernel)
    : kernel_(kernel), objects_(kernel.valueCount()), contents_(kernel.variables.size()) {
  for (uint32_t i = 0; i < kernel.parameters.size(); ++i) {
    const ir::Value value = kernel.parameters[i].value;
    if (kernel.typeOf(value) == ir::Type::Ptr) objects_[value.index] = {{Kind::Parameter, i}};
  }
  for (bool changed = true; changed;) {
    changed = false;
    ir::walk(kernel, kernel.body, [&](ir::OpId id) {
      changed |= propagate(kernel[id]);
      if (const ir::Value leaked = leakedOperand(kernel[id])) changed |= merge(escaped_, of(leaked));
    });
  }
}

bool Provenance::flow(ir::Value from, ir::Value to) { return merge(objects_[to.index], of(from)); }

bool Provenance::isStriped(Object object) const {
  return object.kind == Kind::Variable && kernel_.variables[object.index].space == ir::Variable::Space::Striped;
}

bool Provenance::flowIntoMemory(const ir::Op& write) {
  const bool storesPointer = kernel_.typeOf(write.operands[1]) == ir::Type::Ptr;
  bool changed = false;
  for (const Object object : of(write.operands[0])) {
    if (!isStriped(object)) continue;
    std::vector<Object>& contents = contents_[object.index];
    changed |= storesPointer ? merge(contents, of(write.operands[1])) : insert(contents, {});
  }
  return changed;
}

bool Provenance::flowFromMemory(const ir::Op& load) {
  const std::vector<Object>& sources = of(load.operands[0]);
  std::vector<Object>& result = objects_[load.result().index];
  const bool seesAllWrites = sources.size() == 1 && isStriped(sources[0]) && !escapes(sources[0]);
  return seesAllWrites ? merge(result, contents_[sources[0].index]) : insert(result, {});
}

bool Provenance::propagate(const ir::Op& op) {
  const auto flowOperands = [&](const std::vector<ir::Value>& to) {
    bool changed = false;
    for (size_t i = 0; i < to.size(); ++i) changed |= flow(op.operands[i], to[i]);
    return changed;
  };
  const auto originate = [&](Kind kind, uint64_t index) {
    return insert(objects_[op.result().index], {kind, static_cast<uint32_t>(index)});
  };
  switch (op.opcode) {
    case Opcode::Loop: return flowOperands(op.regions[0].parameters);
    case Opcode::Continue: return flowOperands(kernel_[op.target].regions[0].parameters);
    case Opcode::Break: return flowOperands(kernel_[op.target].results);
    case Opcode::Address: return originate(Kind::Variable, op.immediate);
    case Opcode::GlobalAddress: return originate(Kind::Global, op.immediate);
    case Opcode::SharedPointer: {
      bool changed = false;
      for (size_t i = 0; i < kernel_.variables.size(); ++i) {
        if (isShared(kernel_.variables[i])) changed |= originate(Kind::Variable, i);
      }
      return changed;
    }
    case Opcode::PtrAdd: return flow(op.operands[0], op.result());
    case Opcode::Select: {
      const bool changed = flow(op.operands[1], op.result());
      return flow(op.operands[2], op.result()) || changed;
    }
    case Opcode::Load: return kernel_.typeOf(op.result()) == ir::Type::Ptr && flowFromMemory(op);
    case Opcode::If:
    case Opcode::Block:
    case Opcode::Undef: return false;
    default:
      if (op.has(ir::Writes)) return flowIntoMemory(op);
      if (op.results.empty() || kernel_.typeOf(op.result()) != ir::Type::Ptr) return false;
      return kernel_.constant(op.result()) != 0 && originate(Kind::Unknown, 0);
  }
}

bool Provenance::escapes(Object object) const { return std::binary_search(escaped_.begin(), escaped_.end(), object); }

bool Provenance::staysInBlock(ir::Value pointer) const {
  const std::vector<Object>& objects = of(pointer);
  return !objects.empty() && std::ranges::all_of(objects, [](Object object) { return object.kind == Kind::Variable; });
}

bool Provenance::mayAlias(Object a, Object b) const {
  if (a == b) return true;
  if (b.kind == Kind::Unknown) std::swap(a, b);
  const auto belongsToKernel = [&](Object object) {
    return object.kind == Kind::Variable ||
           (object.kind == Kind::Parameter && kernel_.parameters[object.index].aggregateSize != 0);
  };
  if (a.kind == Kind::Unknown) return !belongsToKernel(b) || escapes(b);
  const auto standsAlone = [&](Object object) {
    return belongsToKernel(object) || (object.kind == Kind::Parameter && kernel_.parameters[object.index].isDisjoint);
  };
  return !standsAlone(a) && !standsAlone(b) && (a.kind == Kind::Parameter || b.kind == Kind::Parameter);
}

bool Provenance::mayAlias(ir::Value a, ir::Value b) const {
  return std::ranges::any_of(
      of(a), [&](Object x) { return std::ranges::any_of(of(b), [&](Object y) { return mayAlias(x, y); }); });
}

}  // namespace rewarp::analysis
