#include "backend/portable/bind_inputs.h"

#include <algorithm>
#include <map>

#include "ir/expand.h"

namespace rewarp::portable {

using namespace ir;
using Kind = Input::Kind;

std::vector<Input> bindInputs(Kernel& kernel, const ir::Program& program, Value log, const Target& target,
                              const Variant& variant, bool splitsGrids) {
  std::vector<Input> inputs;
  for (uint32_t i = 0; i < kernel.parameters.size(); ++i) {
    const ir::Parameter& parameter = kernel.parameters[i];
    inputs.push_back({parameter.value == log         ? Kind::Log
                      : parameter.aggregateSize != 0 ? Kind::Aggregate
                                                     : Kind::Argument,
                      i});
  }
  for (Variable& variable : kernel.variables) {
    if (variable.space != Variable::Space::DynamicShared) continue;
    variable.space = Variable::Space::Shared;
    variable.size = variant.dynamicSharedBytes;
    variable.alignment = std::max(variable.alignment, 16U);
  }

  std::map<std::pair<Kind, uint32_t>, Value> added;
  const auto input = [&](Kind kind, uint32_t index, const std::string& name) {
    Value& value = added[{kind, index}];
    if (value) return value;
    inputs.push_back({kind, index});
    return value = kernel.addParameter({.name = name}, kind == Kind::Global ? Type::Ptr : Type::I32);
  };
  expandOps(kernel, [&](Builder& b, const Op& op) -> Value {
    const auto index = static_cast<uint32_t>(op.immediate);
    if (op.opcode == Opcode::GlobalAddress) return input(Kind::Global, index, program.globals[index].name);
    if (!splitsGrids) return {};
    if (op.opcode == Opcode::GridDim) return input(Kind::GridExtent, index, std::string("grid_") + "xyz"[index]);
    if (op.opcode != Opcode::BlockId) return {};
    const Value first = input(Kind::FirstBlock, index, std::string("first_") + "xyz"[index]);
    return b.emit(Opcode::Add, {b.leaf(Opcode::BlockId, index), first});
  });

  // A global may hold the address of one that the kernel never names, which then needs a buffer too.
  for (size_t i = 0; i < inputs.size() && target.addressing == Target::Addressing::Buffers; ++i) {
    if (inputs[i].kind != Kind::Global) continue;
    for (const Global::Relocation& relocation : program.globals[inputs[i].index].relocations) {
      input(Kind::Global, relocation.global, program.globals[relocation.global].name);
    }
  }
  return inputs;
}

}  // namespace rewarp::portable
