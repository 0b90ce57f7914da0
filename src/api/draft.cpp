#include "api/draft.h"

#include <fmt/core.h>

#include <algorithm>

#include "api/problems.h"

namespace rewarp {

using namespace api;
using ir::Opcode;
using State = Builder::State;

namespace {

/// The type that an op's T stands for, as one of its operands has it.
Value modelOf(const ir::OpInfo& info, const std::vector<Operand>& operands) {
  std::optional<Value> model;
  for (size_t i = operands.size(); i-- > 0;) {
    if (info.operands[i] != 'T') continue;
    if (const Value* value = std::get_if<Value>(&operands[i].content)) return *value;
    model = {operands[i].type};
  }
  const Value* address = info.operands.starts_with('p') ? std::get_if<Value>(&operands[0].content) : nullptr;
  return address != nullptr && address->element ? Value{*address->element} : model.value_or(Value{});
}

ir::Access accessOf(Opcode opcode, Access access, Type type) {
  if (opcode != Opcode::Fence && !ir::has(opcode, ir::Reads | ir::Writes)) return {};
  if (access.order == Access::Order::None && opcode == Opcode::Fence) access.order = Access::Order::Sequential;
  if (access.order == Access::Order::None && ir::isReadModifyWrite(opcode)) access.order = Access::Order::Relaxed;
  return {access.alignment != 0 ? access.alignment : sizeOf(type), access.isVolatile,
          static_cast<ir::Order>(access.order), static_cast<ir::Scope>(access.scope)};
}

}  // namespace

void State::at(Caller caller) {
  const Location location = pinned.value_or(Location{caller.file, caller.line});
  auto file = std::ranges::find(program.files, location.file);
  if (file == program.files.end()) file = program.files.insert(file, location.file);
  here = {static_cast<uint32_t>(file - program.files.begin()), location.line, location.column};
}

void State::inKernelAt(Caller caller) {
  at(caller);
  if (owner) return;
  mistake("no kernel has been started", "call Builder::kernel first");
  startKernel("");
}

void State::mistake(std::string message, std::string fix) {
  if (firstMistake) return;
  firstMistake = {Problem::Kind::BadInput, "invalid_ir", std::move(message), std::move(fix),
                  toLocation(program.resolve(here))};
}

void State::startKernel(std::string_view name) {
  endKernel();
  program.kernels.emplace_back();
  kernel().name = kernel().symbol = name;
  kernel().location = here;
  region = &kernel().body.ops;
  owner = std::make_shared<Value::Owner>(Value::Owner{weak_from_this()});
  results.clear();
}

void State::endKernel() {
  if (owner && !hasEnded()) ir::Builder(kernel(), *region).emit(Opcode::Exit);
}

bool State::hasEnded() {
  if (region->empty()) return false;
  if (kernel()[region->back()].has(ir::Construct) && !results.contains(region->back())) out().emit(Opcode::Unreachable);
  return kernel()[region->back()].has(ir::Terminator);
}

Value State::resolve(const Operand& operand, std::optional<Type> wanted) {
  const Value* value = std::get_if<Value>(&operand.content);
  if (value == nullptr) return constant(operand, wanted.value_or(operand.type));
  if (value->owner == owner && value->index < kernel().valueCount()) return *value;
  mistake(fmt::format("a value does not belong to `{}`", kernel().name),
          "use only what was made since this kernel started");
  return standIn(value->type);
}

Value State::constant(const Operand& number, Type type) {
  const ir::Type bits = toIr(type);
  if (const double* real = std::get_if<double>(&number.content)) {
    if (isFloat(type)) return wrap(out().real(bits, *real), type);
    mistake(fmt::format("{} is not a value of type {}", *real, nameOf(type)),
            "write an integer, or cast the other operand");
    return standIn(type);
  }
  const int64_t whole = std::get<int64_t>(number.content);
  const auto natural = static_cast<uint64_t>(whole);
  if (isFloat(type)) {
    return wrap(out().real(bits, isSigned(number.type) ? static_cast<double>(whole) : static_cast<double>(natural)),
                type);
  }
  if (natural > ir::allOnes(bits) && ir::signExtend(natural, bits) != whole) {
    mistake(fmt::format("{} does not fit in {}", whole, nameOf(type)), "cast the other operand to a wider type");
  }
  return wrap(out().constant(bits, natural), type);
}

Value State::apply(Opcode opcode, const std::vector<Operand>& operands, std::optional<Type> result, Access access) {
  const ir::OpInfo& info = ir::infoOf(opcode);
  if (operands.size() != info.operands.size()) {
    mistake(fmt::format("`{}` takes {} operands, not {}", info.name, info.operands.size(), operands.size()),
            "see the table of ops in docs/ir.md");
    return standIn(result.value_or(Type::I32));
  }
  Value made = modelOf(info, operands);
  ir::Op op{.opcode = opcode, .access = accessOf(opcode, access, result.value_or(made.type))};
  for (size_t i = 0; i < operands.size(); ++i) {
    const std::optional<ir::Type> fixed = ir::fixedType(info.operands[i]);
    op.operands.push_back({resolve(operands[i], fixed ? toType(*fixed) : made.type).index});
  }
  if (info.result.empty()) {
    out().append(std::move(op), {});
    return {};
  }

  if (result) {
    made = {*result};
  } else if (const std::optional<ir::Type> fixed = ir::fixedType(info.result[0])) {
    const bool isMask = ir::has(opcode, ir::WarpWide);
    made = {isMask ? Type::U32 : toType(*fixed)};
  } else if (info.operands.find(info.result[0]) == std::string_view::npos && opcode != Opcode::Load) {
    mistake(fmt::format("`{}` needs the type of its result", info.name), "pass it after the name");
  }
  const ir::OpId id = out().append(std::move(op), {{toIr(made.type)}});
  return wrap(kernel()[id].result(), made.type, made.element);
}

Value State::cast(const Value& value, Type type) {
  const Type from = value.type;
  if (toIr(from) == toIr(type)) return wrap({value.index}, type, value.element);
  if (type == Type::Bool) return apply(isFloat(from) ? Opcode::FNe : Opcode::Ne, {value, 0});
  if (from == Type::Pointer || type == Type::Pointer) return apply(Opcode::Bitcast, {value}, type);
  if (isFloat(from) && isFloat(type)) return apply(Opcode::FConvert, {value}, type);
  if (isFloat(from)) {
    if (sizeOf(type) < 4) return cast(cast(value, Type::I32), type);
    return apply(isSigned(type) ? Opcode::FToS : Opcode::FToU, {value}, type);
  }
  if (isFloat(type)) {
    if (sizeOf(from) < 4) return cast(cast(value, Type::I32), type);
    return apply(isSigned(from) ? Opcode::SToF : Opcode::UToF, {value}, type);
  }
  if (sizeOf(type) < sizeOf(from)) return apply(Opcode::Trunc, {value}, type);
  return apply(isSigned(from) ? Opcode::SExt : Opcode::ZExt, {value}, type);
}

}  // namespace rewarp
