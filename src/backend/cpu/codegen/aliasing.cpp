#include "backend/cpu/codegen/aliasing.h"

#include <llvm/IR/MDBuilder.h>

namespace rewarp::cpu {

using Kind = analysis::Object::Kind;

void AliasTags::tag(llvm::Instruction* access, ir::Value address) {
  const std::vector<analysis::Object>& objects = provenance_.of(address);
  if (objects.size() != 1 || objects[0].kind == Kind::Unknown) return;
  const bool separate = objects[0].kind == Kind::Variable ||
                        (objects[0].kind == Kind::Parameter && kernel_.parameters[objects[0].index].isDisjoint);
  llvm::MDNode*& tag = tags_[separate ? objects[0] : analysis::Object{}];
  if (tag == nullptr) {
    llvm::MDBuilder builder(access->getContext());
    llvm::MDNode* type =
        builder.createTBAAScalarTypeNode("object" + std::to_string(tags_.size()), builder.createTBAARoot("memory"));
    tag = builder.createTBAAStructTagNode(type, type, 0);
  }
  access->setMetadata(llvm::LLVMContext::MD_tbaa, tag);
}

}  // namespace rewarp::cpu
