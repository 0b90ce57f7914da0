#include "frontend/ptx/instruction.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "frontend/ptx/special_registers.h"

namespace rewarp::ptx {

using Kind = syntax::Operand::Kind;

Instruction::Instruction(const syntax::Instruction& syntax, Code& code, Names names)
    : code(code), syntax_(syntax), names_(names), modifiers_(syntax.modifiers.begin(), syntax.modifiers.end()) {}

std::string Instruction::spelling() const {
  std::string text = syntax_.opcode;
  for (const std::string& modifier : syntax_.modifiers) text += '.' + modifier;
  return text;
}

void Instruction::refuse() const {
  syntax::unsupported(syntax_.position, fmt::format("the PTX instruction `{}`", spelling()));
}

void Instruction::finish() const {
  if (!modifiers_.empty()) refuse();
  if (operandsUsed_ == operandCount()) return;
  syntax::malformed(syntax_.operands[operandsUsed_].position, fmt::format("`{}` has too many operands", spelling()));
}

std::optional<std::string_view> Instruction::takeIf(llvm::function_ref<bool(std::string_view)> test) {
  const auto found = std::ranges::find_if(modifiers_, test);
  if (found == modifiers_.end()) return std::nullopt;
  const std::string_view modifier = *found;
  modifiers_.erase(found);
  return modifier;
}

bool Instruction::take(std::string_view modifier) { return choose({modifier}).has_value(); }

std::optional<size_t> Instruction::choose(std::initializer_list<std::string_view> choices) {
  const auto chosen = takeIf([&](std::string_view modifier) { return std::ranges::count(choices, modifier) != 0; });
  if (!chosen) return std::nullopt;
  return std::ranges::find(choices, *chosen) - choices.begin();
}

size_t Instruction::require(std::initializer_list<std::string_view> choices) {
  const std::optional<size_t> chosen = choose(choices);
  if (!chosen) refuse();
  return *chosen;
}

Space Instruction::space() {
  const auto name = takeIf([](std::string_view modifier) { return modifier != "reg" && parseSpace(modifier); });
  return name ? *parseSpace(*name) : Space::Generic;
}

Type Instruction::type() {
  const auto name = takeIf([](std::string_view modifier) { return parseType(modifier).has_value(); });
  if (!name) refuse();
  return *parseType(*name);
}

Type Instruction::type(std::initializer_list<Type> allowed) {
  const Type result = type();
  if (std::ranges::count(allowed, result) == 0) refuse();
  return result;
}

bool Instruction::hasFloatType() const {
  return std::ranges::any_of(modifiers_, [](std::string_view name) { return parseType(name).value_or(kU8).isFloat(); });
}

const syntax::Operand& Instruction::operand(size_t index) {
  if (index >= operandCount())
    syntax::malformed(syntax_.position, fmt::format("`{}` has too few operands", spelling()));
  operandsUsed_ = std::max(operandsUsed_, index + 1);
  return syntax_.operands[index];
}

bool Instruction::isPredicate(size_t index) { return find(operand(index)).value_or(Symbol{}).type == kPredicate; }

std::vector<syntax::Operand> Instruction::elements(size_t index, size_t count) {
  const Operand& whole = operand(index);
  std::vector<Operand> list = whole.kind == Kind::Vector ? whole.elements : std::vector<Operand>();
  for (const char* selector : {"x", "y", "z", "w"}) {
    const Operand element{.position = whole.position, .name = whole.name, .selector = selector};
    if (whole.selector.empty() && find(element)) list.push_back(element);
  }
  if (list.empty()) list = {whole};
  if (list.size() != count) syntax::malformed(whole.position, fmt::format("expected a vector of {}", count));
  return list;
}

std::optional<Symbol> Instruction::find(const Operand& operand) const {
  if (operand.kind != Kind::Name) return std::nullopt;
  return names_(operand.selector.empty() ? operand.name : operand.name + '.' + operand.selector);
}

std::optional<Symbol> Instruction::variable(const Operand& operand) const {
  const std::optional<Symbol> symbol = find(operand);
  return symbol && symbol->space != Space::Register ? symbol : std::nullopt;
}

void Instruction::checkFits(const Operand& operand, Type declared, Type wanted) const {
  if (declared.width >= wanted.width && (declared == kPredicate) == (wanted == kPredicate)) return;
  const auto describe = [](Type type) {
    return type == kPredicate ? "a predicate" : fmt::format("{} bits", type.width);
  };
  syntax::malformed(operand.position, fmt::format("`{}` holds {}, where `{}` needs {}", operand.name,
                                                  describe(declared), spelling(), describe(wanted)));
}

Value Instruction::read(const Operand& operand, Type type) {
  type = type.stored();
  if (operand.kind == Kind::Vector && operand.elements.size() == 1) return read(operand.elements[0], type);
  if (operand.kind != Kind::Name) return literal(code, operand, type);
  if (operand.isNegated && type != kPredicate) syntax::malformed(operand.position, "only a predicate can be negated");

  Value value = readName(operand, type).bits().to(type.bits());
  if (operand.bits != 0) value = value + operand.bits;
  return operand.isNegated ? !value : value.as(type);
}

Value Instruction::readName(const Operand& operand, Type type) {
  const std::optional<Symbol> symbol = find(operand);
  if (!symbol) return readSpecialRegister(code, operand);
  const Value address{&code, symbol->address, kPointer};
  if (symbol->space != Space::Register) return fromPointer(address, symbol->space);
  checkFits(operand, symbol->type, type);
  return code.load(symbol->type, address);
}

void Instruction::write(const Operand& operand, Value value) {
  if (operand.kind == Kind::Vector && operand.elements.size() == 1) return write(operand.elements[0], value);
  if (operand.name == "_") return;
  const std::optional<Symbol> symbol = find(operand);
  if (!symbol && !operand.name.empty()) undeclared(operand);
  if (!symbol || symbol->space != Space::Register || operand.isNegated || operand.bits != 0) {
    syntax::malformed(operand.position, "expected a register to write");
  }
  checkFits(operand, symbol->type, value.type);
  if (value.type != symbol->type) value = (value.type.isInteger() ? value : value.bits()).to(symbol->type.bits());
  code.store({&code, symbol->address, kPointer}, value.as(symbol->type));
}

void Instruction::writeWithPredicate(Value value, llvm::function_ref<Value()> predicate) {
  const Operand& target = operand(0);
  if (target.kind != Kind::Pair) return write(target, value);
  write(target.elements[1], predicate());
  write(target.elements[0], value);
}

void Instruction::mapLanes(Type type, size_t count, llvm::function_ref<Value(std::span<const Value>)> function) {
  std::vector<Value> results;
  for (unsigned lane = 0; lane < type.lanes; ++lane) {
    std::vector<Value> operands;
    for (size_t i = 1; i <= count; ++i) operands.push_back(read(i, type).piece(type.lane(), lane));
    results.push_back(function(operands));
  }
  write(0, type.lanes == 1 ? results[0] : pack(results));
}

Value Instruction::address(size_t index, Space space) {
  const Operand& brackets = operand(index);
  if (brackets.kind != Kind::Address) syntax::malformed(brackets.position, "expected an address in brackets");
  const Operand& base = brackets.elements[0];
  const std::optional<Symbol> named = variable(base);
  const auto term = [&](const Operand& part) { return find(part) ? readName(part, kU32).bits() : read(part, kU64); };
  if (!named && space == Space::Shared) {
    // The register alone may point outside every variable.
    Value offset = term(base).to(kU32);
    for (const Operand& part : std::span(brackets.elements).subspan(1)) offset = offset + term(part);
    return toPointer(offset, space);
  }
  Value pointer = named ? Value{&code, named->address, kPointer} : toPointer(term(base), space);
  for (const Operand& part : std::span(brackets.elements).subspan(1)) pointer = pointer + term(part);
  return pointer;
}

Value toPointer(Value address, Space space) {
  if (space != Space::Shared) return address.to(kU64).as(kPointer);
  return address.code->op(ir::Opcode::SharedPointer, kPointer, {address.to(kU32)});
}

Value fromPointer(Value pointer, Space space) {
  return space == Space::Shared ? pointer.code->op(ir::Opcode::SharedOffset, kU32, {pointer}) : pointer.bits();
}

Value literal(Code& code, const syntax::Operand& number, Type type) {
  if (number.kind == Kind::Integer) {
    if (type.isFloat()) return code.real(type, static_cast<double>(static_cast<int64_t>(number.bits)));
    return code.constant(type, type == kPredicate ? number.bits != 0 : number.bits);
  }
  if (number.kind != Kind::Single && number.kind != Kind::Double) {
    syntax::malformed(number.position, "expected a register or a number");
  }
  if (type.width == (number.kind == Kind::Single ? 32 : 64)) return code.constant(type, number.bits);
  if (!type.isFloat() && type.width < 32) syntax::malformed(number.position, "expected an integer");
  const double value = number.kind == Kind::Single ? std::bit_cast<float>(static_cast<uint32_t>(number.bits))
                                                   : std::bit_cast<double>(number.bits);
  return code.real(type.isFloat() ? type : kF32.withWidth(type.width), value).as(type);
}

}  // namespace rewarp::ptx
