#include "frontend/ptx/layouts.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace rewarp::ptx {
namespace {

using syntax::Instruction;
using syntax::Operand;

ir::Field fieldOf(Type type, uint64_t count) {
  const char* kind = type.kind == Type::Kind::BFloat ? "bfloat" : type.isFloat() ? "float" : "int";
  return {.count = count * type.lanes,
          .element = parseDataType(fmt::format("{}{}", kind, std::max<int>(type.width, 8)))};
}

bool has(const Instruction& instruction, Space space) {
  return std::ranges::any_of(instruction.modifiers, [&](const std::string& name) { return parseSpace(name) == space; });
}

/// Compilers write a register once or for one purpose, so the order of the instructions does not matter.
class Inference {
 public:
  explicit Inference(const std::vector<syntax::Statement>& body) {
    for (const syntax::Statement& statement : body) {
      const auto* instruction = std::get_if<Instruction>(&statement);
      if (!instruction || instruction->operands.size() < 2) continue;
      instructions_.push_back(instruction);
      definitions_.emplace(instruction->operands[0].name, instruction);
    }
    std::vector<std::string> pending;
    for (const Instruction* instruction : instructions_) addAddresses(*instruction, pending);
    while (!pending.empty()) {
      const std::string name = std::move(pending.back());
      pending.pop_back();
      if (name.empty() || !pointers_.insert(name).second) continue;
      const auto [first, end] = definitions_.equal_range(name);
      for (auto definition = first; definition != end; ++definition) addSources(*definition->second, pending);
    }
  }

  ir::Layout layoutOf(const syntax::Variable& parameter) const {
    std::set<std::string> names{parameter.name};
    std::map<uint64_t, ir::Field> fields;
    bool isIndexed = false;
    for (const Instruction* instruction : instructions_) {
      const Operand& source = instruction->operands[1];
      if (instruction->opcode == "ld" && !source.elements.empty() && names.contains(source.elements[0].name)) {
        addFields(*instruction, parameter.size(), fields);
      } else if (instruction->opcode == "mov" && names.contains(source.name) && source.bits == 0) {
        names.insert(instruction->operands[0].name);
      } else {
        isIndexed |=
            std::ranges::any_of(instruction->operands, [&](auto& operand) { return names.contains(operand.name); });
      }
    }
    if (!parameter.isArray && parameter.count == 1) {
      const bool isPointer = parameter.isPointer || (fields.contains(0) && fields[0].indirections != 0);
      return isPointer && parameter.size() == 8 ? ir::Layout{.fields = {{.indirections = 1}}}
                                                : ptx::layoutOf(parameter);
    }
    if (isIndexed) fillGaps(fields, parameter.size());
    ir::Layout layout;
    for (auto& [offset, field] : fields) {
      field.path = fmt::format("at{}", offset);
      field.offset = offset;
      layout.fields.push_back(field);
    }
    return layout;
  }

 private:
  static void addAddresses(const Instruction& instruction, std::vector<std::string>& found) {
    if (instruction.opcode == "cvta") found.push_back(instruction.operands[1].name);
    if (has(instruction, Space::Parameter) || (has(instruction, Space::Shared) && instruction.opcode != "cp")) return;
    for (const Operand& operand : instruction.operands) {
      if (operand.kind == Operand::Kind::Address) found.push_back(operand.elements[0].name);
    }
  }

  bool isOffset(const Operand& operand) const {
    const auto definition = definitions_.find(operand.name);
    if (operand.name.empty() || definition == definitions_.end()) return true;
    const std::string& opcode = definition->second->opcode;
    return opcode == "mul" || opcode == "shl" || opcode == "cvt";
  }

  /// The operands that are pointers if the result is.
  void addSources(const Instruction& instruction, std::vector<std::string>& found) const {
    const std::vector<Operand>& operands = instruction.operands;
    const std::string& opcode = instruction.opcode;
    if (opcode == "mov" || opcode == "sub" || opcode == "selp") found.push_back(operands[1].name);
    if (operands.size() < 3) return;
    if (opcode == "selp") found.push_back(operands[2].name);
    if (opcode == "mad") found.push_back(operands.back().name);
    if (opcode == "add") found.push_back(operands[isOffset(operands[1]) ? 2 : 1].name);
  }

  void addFields(const Instruction& load, uint64_t size, std::map<uint64_t, ir::Field>& fields) const {
    const std::optional<Type> type = load.modifiers.empty() ? std::nullopt : parseType(load.modifiers.back());
    const Operand& whole = load.operands[0];
    uint64_t offset = load.operands[1].elements.back().bits;
    for (const Operand& target : whole.elements.empty() ? std::vector{whole} : whole.elements) {
      if (!type || offset >= size || type->size() > size - offset) return;
      const bool isPointer = type->width == 64 && pointers_.contains(target.name);
      if (isPointer) fields[offset] = {.indirections = 1};
      fields.try_emplace(offset, fieldOf(*type, 1));
      offset += type->size();
    }
  }

  /// What is indexed at run time may be any of the other bytes.
  static void fillGaps(std::map<uint64_t, ir::Field>& fields, uint64_t size) {
    uint64_t covered = 0;
    for (const auto& [offset, field] : fields) {
      if (offset > covered) fields[covered] = fieldOf(kU8, offset - covered);
      covered = std::max(covered, offset + (field.element ? field.count * sizeOf(*field.element) : kPointer.size()));
    }
    if (size > covered) fields[covered] = fieldOf(kU8, size - covered);
  }

  std::vector<const Instruction*> instructions_;
  std::multimap<std::string, const Instruction*> definitions_;
  std::set<std::string> pointers_;
};

}  // namespace

ir::Layout layoutOf(const syntax::Variable& variable) { return {.fields = {fieldOf(variable.type, variable.count)}}; }

std::vector<ir::Layout> parameterLayouts(const syntax::Function& kernel) {
  const Inference inference(*kernel.body);
  std::vector<ir::Layout> layouts;
  layouts.reserve(kernel.parameters.size());
  for (const syntax::Variable& parameter : kernel.parameters) layouts.push_back(inference.layoutOf(parameter));
  return layouts;
}

}  // namespace rewarp::ptx
