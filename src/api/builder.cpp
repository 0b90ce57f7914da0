#include <fmt/core.h>

#include <algorithm>

#include "api/draft.h"
#include "api/problems.h"
#include "api/program.h"
#include "ir/verify.h"

namespace rewarp {

using namespace api;
using ir::Opcode;
using State = Builder::State;

namespace {

ir::Layout layoutOf(Type element, uint8_t indirections, uint64_t count = 1) {
  const uint8_t levels = indirections + (element == Type::Pointer ? 1 : 0);
  return {std::string(nameOf(element)) + std::string(indirections, '*'),
          {{.count = count, .indirections = levels, .element = toDataType(element)}}};
}

Value declare(State& state, ir::Parameter parameter, Type type, std::optional<Type> element, Caller caller) {
  state.inKernelAt(caller);
  if (std::ranges::count(state.kernel().parameters, parameter.name, &ir::Parameter::name) != 0) {
    state.mistake(fmt::format("two parameters are named `{}`", parameter.name), "rename one");
  }
  return state.wrap(state.kernel().addParameter(std::move(parameter), toIr(type)), type, element);
}

uint64_t findOrAdd(State& state, ir::Global global) {
  std::vector<ir::Global>& globals = state.program.globals;
  auto found = std::ranges::find(globals, global.name, &ir::Global::name);
  if (found == globals.end()) {
    globals.push_back(std::move(global));
    return globals.size() - 1;
  }
  if (found->space != global.space || found->layout != global.layout ||
      (!global.initializer.empty() && found->initializer != global.initializer)) {
    state.mistake(fmt::format("`{}` has been declared differently", global.name), "declare it alike, or rename it");
  }
  return found - globals.begin();
}

Value coordinate(State& state, Opcode opcode, int axis, Caller caller) {
  state.inKernelAt(caller);
  return state.wrap(state.out().leaf(opcode, axis), Type::I32);
}

Value applyByName(State& state, std::string_view name, const std::vector<Operand>& operands, std::optional<Type> result,
                  Access access) {
  const std::optional<Opcode> opcode = ir::parseOpcode(name);
  if (!opcode || ir::has(*opcode, ir::Lowered)) {
    state.mistake(fmt::format("there is no op `{}`", name), "take its name from docs/ir.md");
  } else if (ir::has(*opcode, ir::Immediate) || ir::infoOf(*opcode).operands == "*" ||
             (*opcode == Opcode::Load && !result)) {
    state.mistake(fmt::format("`{}` cannot be made by name", name), "call the builder's own function for it");
  } else {
    return state.apply(*opcode, operands, result, access);
  }
  return state.standIn(result.value_or(Type::I32));
}

Type elementOf(State& state, const Value& address) {
  if (!address.element) state.mistake("this address has no element type", "use a pointer, and set its `element`");
  return address.element.value_or(Type::I32);
}

}  // namespace

Builder::Builder() : state_(std::make_shared<State>()) {}

Builder::~Builder() = default;

void Builder::kernel(std::string_view name, uint32_t maxThreads, Caller caller) {
  state_->at(caller);
  if (state_->depth != 0) return state_->mistake("a kernel starts inside another", "start it after the region");
  if (name.empty() || std::ranges::count(state_->program.kernels, name, &ir::Kernel::name) != 0) {
    state_->mistake(fmt::format("a kernel cannot be named `{}`", name), "give it a name that no other has");
  }
  state_->startKernel(name);
  state_->kernel().maxThreads = maxThreads;
}

Result<Program> Builder::finish() {
  if (state_->depth != 0) {
    state_->mistake("the Program is finished inside a region", "finish it after the region");
    return *state_->firstMistake;
  }
  return guard([&] {
    const std::shared_ptr<State> state = std::exchange(state_, std::make_shared<State>());
    state->endKernel();
    if (state->firstMistake) raise({&*state->firstMistake, 1});
    std::vector<Diagnostic> flaws = ir::verify(state->program);
    for (Diagnostic& flaw : flaws) flaw.suggestedFix = "see the op's types and the rules of regions in docs/ir.md";
    if (!flaws.empty()) throw Error(Failure::BadInput, std::move(flaws));
    return wrap(std::move(state->program));
  });
}

void Builder::locate(std::optional<Location> location) { state_->pinned = std::move(location); }

Value Builder::scalar(std::string_view name, Type type, Caller caller) {
  return declare(*state_, {.name = std::string(name), .layout = layoutOf(type, 0)}, type, {}, caller);
}

Value Builder::pointer(std::string_view name, Type element, Overlap overlap, Caller caller) {
  const bool isRestrict = overlap == Overlap::Forbidden;
  return declare(*state_, {.name = std::string(name), .isRestrict = isRestrict, .layout = layoutOf(element, 1)},
                 Type::Pointer, element, caller);
}

Value Builder::aggregate(std::string_view name, uint32_t size, Caller caller) {
  Value bytes = declare(*state_, {.name = std::string(name), .aggregateSize = size}, Type::Pointer, Type::U8, caller);
  if (size == 0) state_->mistake(fmt::format("`{}` has no bytes", name), "leave it out");
  return bytes;
}

Value Builder::variable(std::string_view name, Space space, Type element, uint64_t count,
                        std::span<const std::byte> contents, Caller caller) {
  State& state = *state_;
  state.inKernelAt(caller);
  const uint32_t width = sizeOf(element);
  if (count > INT64_MAX / width) state.mistake(fmt::format("`{}` is too large", name), "check its count");

  if (space == Space::Device || space == Space::Constant) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(contents.data());
    const ir::Global global{.name = std::string(name),
                            .space = space == Space::Device ? ir::Global::Space::Device : ir::Global::Space::Constant,
                            .size = count * width,
                            .alignment = width,
                            .initializer = {bytes, bytes + contents.size()},
                            .layout = layoutOf(element, 0, count),
                            .symbol = std::string(name)};
    return state.wrap(state.out().leaf(Opcode::GlobalAddress, findOrAdd(state, global)), Type::Pointer, element);
  }

  if (!contents.empty()) state.mistake(fmt::format("`{}` cannot have initial contents", name), "store to it instead");
  using enum ir::Variable::Space;
  const uint32_t index =
      state.kernel().addVariable({std::string(name),
                                  space == Space::Local    ? Local
                                  : space == Space::Shared ? Shared
                                                           : DynamicShared,
                                  space == Space::DynamicShared ? 0 : count * width, width, width, state.here});
  return state.wrap(state.out().leaf(Opcode::Address, index), Type::Pointer, element);
}

Value Builder::text(std::string_view text, Caller caller) {
  state_->inKernelAt(caller);
  const size_t index = state_->program.globals.size();
  state_->program.globals.push_back({.name = fmt::format("text.{}", index),
                                     .space = ir::Global::Space::Literal,
                                     .size = text.size() + 1,
                                     .initializer = {text.begin(), text.end()}});
  return state_->wrap(state_->out().leaf(Opcode::GlobalAddress, index), Type::Pointer, Type::U8);
}

Value Builder::constant(Type type, const Operand& number) {
  state_->inKernelAt(number.caller);
  return state_->cast(state_->resolve(number, type), type);
}

Value Builder::threadId(int axis, Caller caller) { return coordinate(*state_, Opcode::ThreadId, axis, caller); }
Value Builder::blockId(int axis, Caller caller) { return coordinate(*state_, Opcode::BlockId, axis, caller); }
Value Builder::blockDim(int axis, Caller caller) { return coordinate(*state_, Opcode::BlockDim, axis, caller); }
Value Builder::gridDim(int axis, Caller caller) { return coordinate(*state_, Opcode::GridDim, axis, caller); }

Value Builder::globalId(int axis, Caller caller) {
  const Value first = op("mul", {blockId(axis, caller), blockDim(axis, caller)}, {}, caller);
  return op("add", {first, threadId(axis, caller)}, {}, caller);
}

Value Builder::op(std::string_view name, const std::vector<Operand>& operands, Access access, Caller caller) {
  state_->inKernelAt(caller);
  return applyByName(*state_, name, operands, {}, access);
}

Value Builder::op(std::string_view name, Type result, const std::vector<Operand>& operands, Caller caller) {
  state_->inKernelAt(caller);
  return applyByName(*state_, name, operands, result, {});
}

Value Builder::cast(Type type, const Operand& value) {
  state_->inKernelAt(value.caller);
  return state_->cast(state_->resolve(value), type);
}

// A Bool is a byte in memory.
Value Builder::load(const Operand& address, Access access) {
  state_->inKernelAt(address.caller);
  const Value from = state_->resolve(address);
  const Type type = elementOf(*state_, from);
  return state_->cast(state_->apply(Opcode::Load, {from}, type == Type::Bool ? Type::U8 : type, access), type);
}

void Builder::store(const Operand& address, const Operand& value, Access access) {
  state_->inKernelAt(address.caller);
  const Value to = state_->resolve(address);
  const Type type = elementOf(*state_, to);
  const Value stored = state_->resolve(value, type);
  if (toIr(stored.type) != toIr(type)) {
    state_->mistake(fmt::format("a value of type {} is stored in an array of {}", nameOf(stored.type), nameOf(type)),
                    "convert it with Builder::cast");
  }
  state_->apply(Opcode::Store, {to, type == Type::Bool ? state_->cast(stored, Type::U8) : stored}, {}, access);
}

}  // namespace rewarp
