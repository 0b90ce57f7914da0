#include "backend/ascendc/held.h"

#include <algorithm>

#include "api/problems.h"

namespace rewarp::ascendc {

Ported::Ported(const ir::Program& program, const Launch& given, const Porter& port, bool hasGlobals)
    : launch{.grid = {given.grid.x, given.grid.y, given.grid.z},
             .block = {given.block.x, given.block.y, given.block.z},
             .sharedBytes = given.sharedBytes} {
  for (const Binding& binding : given.arguments) add(binding);
  if (hasGlobals) {
    for (const Binding& binding : given.globals) add(binding);
  }
  op = port(program, launch);
  for (const HeldMemory* memory : memories_) launch.memories.push_back(memory->bytes);
}

void Ported::run(const Launch& given, const std::function<void(const Operator&, Case&)>& target) {
  for (const Diagnostic& caveat : op.caveats) {
    if (given.warn) given.warn(api::toProblem(caveat, Failure::Unsupported));
  }
  target(op, launch);
  for (size_t i = 0; i < memories_.size(); ++i) memories_[i]->bytes = std::move(launch.memories[i]);
}

void Ported::add(const Binding& binding) {
  Case::Argument& argument = launch.arguments.emplace_back();
  if (binding.memory == nullptr) {
    if (binding.host != nullptr) argument.bytes.assign(reinterpret_cast<const char*>(binding.host), binding.size);
    return;
  }
  auto* memory = static_cast<HeldMemory*>(binding.memory);
  const size_t index = std::ranges::find(memories_, memory) - memories_.begin();
  if (index == memories_.size()) memories_.push_back(memory);
  argument = {index, binding.offset, binding.size};
}

}  // namespace rewarp::ascendc
