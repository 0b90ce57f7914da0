#include "frontend/cuda/debug_info.h"

#include <fmt/core.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

#include <filesystem>

namespace rewarp::frontend {
namespace {

namespace dwarf = llvm::dwarf;
using llvm::DICompositeType;
using llvm::DIDerivedType;
using llvm::DIType;

constexpr llvm::StringRef kDeclaration = "rewarp.declaration";
/// An array of structs lists each member of each element, up to about this many.
constexpr size_t kMaxFields = 4096;

bool has(const DIType* type, std::initializer_list<unsigned> tags) {
  return type && llvm::is_contained(tags, type->getTag());
}

const DIType* baseOf(const DIType* type) {
  if (const auto* composite = llvm::dyn_cast<DICompositeType>(type)) return composite->getBaseType();
  return llvm::cast<DIDerivedType>(type)->getBaseType();
}

/// Looks through names and qualifiers. Null is void.
const DIType* underlying(const DIType* type) {
  while (has(
      type, {dwarf::DW_TAG_typedef, dwarf::DW_TAG_template_alias, dwarf::DW_TAG_const_type, dwarf::DW_TAG_volatile_type,
             dwarf::DW_TAG_restrict_type, dwarf::DW_TAG_atomic_type, dwarf::DW_TAG_enumeration_type})) {
    type = baseOf(type);
  }
  return type;
}

bool isPointer(const DIType* type) {
  return has(type, {dwarf::DW_TAG_pointer_type, dwarf::DW_TAG_reference_type, dwarf::DW_TAG_rvalue_reference_type});
}

/// An unknown extent is 0.
llvm::SmallVector<uint64_t> extentsOf(const DIType* array) {
  llvm::SmallVector<uint64_t> extents;
  for (const llvm::DINode* node : llvm::cast<DICompositeType>(array)->getElements()) {
    const auto* count = llvm::dyn_cast_if_present<llvm::ConstantInt*>(llvm::cast<llvm::DISubrange>(node)->getCount());
    extents.push_back(count && !count->isNegative() ? count->getZExtValue() : 0);
  }
  return extents;
}

/// Data members and base classes.
llvm::SmallVector<const DIDerivedType*> membersOf(const DIType* type) {
  llvm::SmallVector<const DIDerivedType*> members;
  const auto* record = llvm::dyn_cast_if_present<DICompositeType>(type);
  if (!record) return members;
  for (const llvm::DINode* node : record->getElements()) {
    const auto* member = llvm::dyn_cast<DIDerivedType>(node);
    if (has(member, {dwarf::DW_TAG_member, dwarf::DW_TAG_inheritance}) && !member->isStaticMember()) {
      members.push_back(member);
    }
  }
  return members;
}

std::optional<DataType> scalarOf(const DIType* type) {
  if (!type) return std::nullopt;
  const llvm::StringRef name = type->getName();
  if (name == "__half" || name == "__half_raw") return DataType::Float16;
  if (name == "__nv_bfloat16" || name == "__nv_bfloat16_raw" || name == "__bf16") return DataType::BFloat16;
  if (type->getScope() != nullptr && type->getScope()->getName() == "c10") {
    // PyTorch's Half, BFloat16, Float8_e4m3fn and Float8_e5m2.
    if (const std::optional<DataType> scalar = parseDataType(name.lower())) return scalar;
  }
  if (name == "__nv_fp8_e4m3") return DataType::Float8E4M3;
  if (name == "__nv_fp8_e5m2") return DataType::Float8E5M2;
  const auto* basic = llvm::dyn_cast<llvm::DIBasicType>(type);
  if (!basic) return std::nullopt;
  if (basic->getEncoding() == dwarf::DW_ATE_boolean) return DataType::Bool;
  const bool isSigned = basic->getSignedness() == llvm::DIBasicType::Signedness::Signed;
  const char* kind = basic->getEncoding() == dwarf::DW_ATE_float ? "float" : isSigned ? "int" : "uint";
  return parseDataType(fmt::format("{}{}", kind, type->getSizeInBits()));
}

/// The one scalar type that an object is made of.
std::optional<DataType> uniformScalarOf(const DIType* declared) {
  const DIType* type = underlying(declared);
  if (const std::optional<DataType> scalar = scalarOf(type)) return scalar;
  // Two or four fp8 values share one integer member.
  if (type && type->getName().starts_with("__nv_fp8x")) return parseDataType(type->getName().rsplit('_').second);
  if (has(type, {dwarf::DW_TAG_array_type})) return uniformScalarOf(baseOf(type));
  std::optional<DataType> common;
  for (const DIDerivedType* member : membersOf(type)) {
    if (member->getTag() == dwarf::DW_TAG_inheritance && membersOf(underlying(member->getBaseType())).empty()) continue;
    const std::optional<DataType> scalar = uniformScalarOf(member->getBaseType());
    if (!scalar || member->isBitField() || (common && common != scalar)) return std::nullopt;
    common = scalar;
  }
  return common;
}

void addFields(const DIType* declared, ir::Field field, std::vector<ir::Field>& fields);

void addArrayFields(const DIType* array, ir::Field field, std::vector<ir::Field>& fields) {
  const llvm::SmallVector<uint64_t> extents = extentsOf(array);
  const DIType* element = underlying(baseOf(array));
  uint64_t count = 1;
  for (const uint64_t extent : extents) count *= extent;

  if (scalarOf(element) || isPointer(element) || has(element, {dwarf::DW_TAG_array_type})) {
    field.count *= count;
    return addFields(element, field, fields);
  }
  if (!element) return;
  const uint64_t stride = element->getSizeInBits() / 8;
  if (field.count * count > kMaxFields) {
    field.element = uniformScalarOf(element);
    if (!field.element) return;
    field.count *= count * stride / sizeOf(*field.element);
    return fields.push_back(field);
  }
  for (uint64_t i = 0; i < field.count * count && fields.size() < 16 * kMaxFields; ++i) {
    std::string indices;
    uint64_t rest = i;
    for (const uint64_t extent : llvm::reverse(extents)) {
      indices.insert(0, fmt::format("[{}]", rest % extent));
      rest /= extent;
    }
    if (field.count > 1) indices.insert(0, fmt::format("[{}]", rest));
    addFields(element, {.path = field.path + indices, .offset = field.offset + i * stride}, fields);
  }
}

void addFields(const DIType* declared, ir::Field field, std::vector<ir::Field>& fields) {
  const DIType* type = underlying(declared);
  if (has(type, {dwarf::DW_TAG_array_type})) return addArrayFields(type, field, fields);
  if (scalarOf(type) || isPointer(type)) {
    for (; isPointer(type); type = underlying(baseOf(type))) ++field.indirections;
    field.element = uniformScalarOf(type);
    return fields.push_back(field);
  }
  for (const DIDerivedType* member : membersOf(type)) {
    if (member->isBitField() || member->isArtificial() || member->isVirtual()) continue;
    const char* dot = field.path.empty() || member->getName().empty() ? "" : ".";
    addFields(
        member->getBaseType(),
        {.path = field.path + dot + member->getName().str(), .offset = field.offset + member->getOffsetInBits() / 8},
        fields);
  }
}

std::string spellingOf(const DIType* type) {
  if (!type) return "void";
  const auto qualified = [&](const char* qualifier) {
    const std::string base = spellingOf(baseOf(type));
    return isPointer(baseOf(type)) ? fmt::format("{} {}", base, qualifier) : fmt::format("{} {}", qualifier, base);
  };
  switch (type->getTag()) {
    case dwarf::DW_TAG_const_type: return qualified("const");
    case dwarf::DW_TAG_volatile_type: return qualified("volatile");
    case dwarf::DW_TAG_restrict_type: return spellingOf(baseOf(type));
    case dwarf::DW_TAG_pointer_type: return spellingOf(baseOf(type)) + "*";
    case dwarf::DW_TAG_reference_type: return spellingOf(baseOf(type)) + "&";
    case dwarf::DW_TAG_subroutine_type: return "function";
    case dwarf::DW_TAG_array_type: {
      std::string spelling = spellingOf(baseOf(type));
      for (const uint64_t extent : extentsOf(type)) spelling += fmt::format("[{}]", extent);
      return spelling;
    }
    default: return type->getName().empty() ? "struct" : type->getName().str();
  }
}

}  // namespace

void recordDeclarations(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    for (const llvm::DbgVariableRecord& record : llvm::filterDbgVars(instruction.getDbgRecordRange())) {
      auto* variable = llvm::dyn_cast_if_present<llvm::AllocaInst>(record.getAddress());
      if (!variable) continue;
      variable->setMetadata(kDeclaration, record.getVariable());
      variable->setDebugLoc(record.getDebugLoc());
    }
    instruction.dropDbgRecords();
  }
}

const llvm::DIVariable* declarationOf(const llvm::AllocaInst& variable) {
  return llvm::cast_if_present<llvm::DIVariable>(variable.getMetadata(kDeclaration));
}

const llvm::DIVariable* declarationOf(const llvm::GlobalVariable& variable) {
  llvm::SmallVector<llvm::DIGlobalVariableExpression*, 1> found;
  variable.getDebugInfo(found);
  return found.empty() || found[0]->getVariable()->getName().empty() ? nullptr : found[0]->getVariable();
}

bool isDeclaredMutable(const llvm::GlobalVariable& variable) {
  const llvm::DIVariable* declaration = declarationOf(variable);
  if (!declaration) return false;
  const DIType* type = declaration->getType();
  while (has(type, {dwarf::DW_TAG_typedef, dwarf::DW_TAG_array_type, dwarf::DW_TAG_volatile_type})) type = baseOf(type);
  return !has(type, {dwarf::DW_TAG_const_type});
}

ir::Layout layoutOf(const DIType* type) {
  ir::Layout layout{.spelling = spellingOf(type)};
  addFields(type, {}, layout.fields);
  return layout;
}

const Locator::File& Locator::identify(const llvm::DIFile* file) {
  const auto [entry, isNew] = known_.try_emplace(file);
  if (isNew) {
    const std::filesystem::path path = std::filesystem::path(file->getDirectory().str()) / file->getFilename().str();
    const auto source = llvm::find_if(sources_, [&](const std::string& name) {
      std::error_code missing;
      return std::filesystem::equivalent(path, name, missing);
    });
    const bool isSource = source != sources_.end();
    entry->second = {isSource ? *source : path.string(), isSource};
  }
  return entry->second;
}

ir::Location Locator::locate(const llvm::DIFile* file, unsigned line, unsigned column) {
  if (!file || line == 0) return {};
  const std::string& name = identify(file).name;
  auto listed = llvm::find(files_, name);
  if (listed == files_.end()) listed = files_.insert(listed, name);
  return {static_cast<uint32_t>(listed - files_.begin()), line, column};
}

ir::Location Locator::locate(const llvm::DILocation* location) {
  const llvm::DILocation* chosen = nullptr;
  for (const llvm::DILocation* frame = location; frame; frame = frame->getInlinedAt()) {
    if (frame->getLine() == 0) continue;
    if (identify(frame->getFile()).isSource) return locate(frame->getFile(), frame->getLine(), frame->getColumn());
    if (!chosen && frame->getFile() == frame->getInlinedAtScope()->getFile()) chosen = frame;
  }
  return chosen ? locate(chosen->getFile(), chosen->getLine(), chosen->getColumn()) : ir::Location{};
}

}  // namespace rewarp::frontend
