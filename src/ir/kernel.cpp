#include "ir/kernel.h"

#include <utility>

namespace rewarp::ir {

const Op* Kernel::definition(Value value) const {
  const ValueInfo& info = (*this)[value];
  return info.kind == ValueInfo::Kind::Result ? &(*this)[info.owner] : nullptr;
}

const Op* Kernel::definition(Value value, Opcode opcode) const {
  const Op* op = definition(value);
  return op != nullptr && op->opcode == opcode ? op : nullptr;
}

std::optional<uint64_t> Kernel::constant(Value value) const {
  const Op* op = definition(value, Opcode::Constant);
  return op != nullptr ? std::optional(op->immediate) : std::nullopt;
}

OpId Kernel::addOp(Op op) {
  ops_.push_back(std::move(op));
  return {static_cast<uint32_t>(ops_.size() - 1)};
}

Value Kernel::addResult(OpId id, Type type) { return append((*this)[id].results, type, ValueInfo::Kind::Result, id); }

Value Kernel::addLoopParameter(OpId loop, Type type) {
  return append((*this)[loop].regions[0].parameters, type, ValueInfo::Kind::LoopParameter, loop);
}

Value Kernel::addParameter(Parameter parameter, Type type) {
  parameter.value = {static_cast<uint32_t>(values_.size())};
  values_.push_back({type, ValueInfo::Kind::KernelParameter, {}, static_cast<uint32_t>(parameters.size())});
  return parameters.emplace_back(std::move(parameter)).value;
}

uint32_t Kernel::addVariable(Variable variable) {
  variables.push_back(std::move(variable));
  return variables.size() - 1;
}

void Kernel::removeResult(OpId id, uint32_t position) { remove((*this)[id].results, position); }

void Kernel::removeLoopParameter(OpId loop, uint32_t position) {
  remove((*this)[loop].regions[0].parameters, position);
}

Value Kernel::append(std::vector<Value>& list, Type type, ValueInfo::Kind kind, OpId owner) {
  values_.push_back({type, kind, owner, static_cast<uint32_t>(list.size())});
  return list.emplace_back(Value{static_cast<uint32_t>(values_.size() - 1)});
}

void Kernel::remove(std::vector<Value>& list, uint32_t position) {
  list.erase(list.begin() + position);
  for (uint32_t i = position; i < list.size(); ++i) values_[list[i].index].position = i;
}

}  // namespace rewarp::ir
