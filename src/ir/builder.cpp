#include "ir/builder.h"

#include <utility>

#include "support/diagnostic.h"

namespace rewarp::ir {

Builder Builder::inside(OpId construct, size_t region) const {
  return {*kernel_, (*kernel_)[construct].regions[region].ops, location};
}

OpId Builder::append(Op op, std::span<const Type> results) {
  op.location = location;
  const OpId id = kernel_->addOp(std::move(op));
  for (const Type type : results) kernel_->addResult(id, type);
  append(id);
  return id;
}

Value Builder::appendSimple(Op op) {
  const OpInfo& info = infoOf(op.opcode);
  if (info.result.empty()) {
    append(std::move(op), {});
    return {};
  }
  std::optional<Type> type = fixedType(info.result[0]);
  if (!type) {
    const size_t like = info.operands.find(info.result[0]);
    if (like >= op.operands.size()) internalError("the operands do not give the type of " + std::string(info.name));
    type = kernel_->typeOf(op.operands[like]);
  }
  return (*kernel_)[append(std::move(op), {{*type}})].result();
}

Value Builder::emit(Opcode opcode, std::vector<Value> operands) {
  return appendSimple({.opcode = opcode, .operands = std::move(operands)});
}

Value Builder::emit(Opcode opcode, Type result, std::vector<Value> operands) {
  return (*kernel_)[append({.opcode = opcode, .operands = std::move(operands)}, {{result}})].result();
}

Value Builder::leaf(Opcode opcode, uint64_t immediate) {
  return appendSimple({.opcode = opcode, .immediate = immediate});
}

Value Builder::constant(Type type, uint64_t bits) {
  return (*kernel_)[append({.opcode = Opcode::Constant, .immediate = bits & allOnes(type)}, {{type}})].result();
}

Value Builder::withConstant(Opcode opcode, Value value, uint64_t bits) {
  return emit(opcode, {value, constant(kernel_->typeOf(value), bits)});
}

Value Builder::load(Type type, Value address, Access access) {
  return (*kernel_)[append({.opcode = Opcode::Load, .operands = {address}, .access = access}, {{type}})].result();
}

Value Builder::access(Opcode opcode, std::vector<Value> operands, Access access) {
  return appendSimple({.opcode = opcode, .operands = std::move(operands), .access = access});
}

OpId Builder::ifElse(Value condition, std::span<const Type> results) {
  return append({.opcode = Opcode::If, .operands = {condition}, .regions = std::vector<Region>(2)}, results);
}

OpId Builder::block(std::span<const Type> results) {
  return append({.opcode = Opcode::Block, .regions = std::vector<Region>(1)}, results);
}

OpId Builder::loop(std::vector<Value> initial, std::span<const Type> results) {
  const std::vector<Type> types = typesOf(*kernel_, initial);
  const OpId id =
      append({.opcode = Opcode::Loop, .operands = std::move(initial), .regions = std::vector<Region>(1)}, results);
  for (const Type type : types) kernel_->addLoopParameter(id, type);
  return id;
}

OpId Builder::breakFrom(OpId target, std::vector<Value> results) {
  return append({.opcode = Opcode::Break, .operands = std::move(results), .target = target}, {});
}

OpId Builder::continueWith(OpId loop, std::vector<Value> parameters) {
  return append({.opcode = Opcode::Continue, .operands = std::move(parameters), .target = loop}, {});
}

std::vector<Type> typesOf(const Kernel& kernel, std::span<const Value> values) {
  std::vector<Type> types;
  types.reserve(values.size());
  for (const Value value : values) types.push_back(kernel.typeOf(value));
  return types;
}

}  // namespace rewarp::ir
