#pragma once

#include <llvm/IR/Instruction.h>

#include <map>

#include "analysis/provenance.h"

namespace rewarp::cpu {

/// Tells LLVM which accesses cannot overlap, by giving each separate object a type of its own.
class AliasTags {
 public:
  AliasTags(const ir::Kernel& kernel, const analysis::Provenance& provenance)
      : kernel_(kernel), provenance_(provenance) {}

  /// For an access that stays within what `address` points into.
  void tag(llvm::Instruction* access, ir::Value address);

 private:
  const ir::Kernel& kernel_;
  const analysis::Provenance& provenance_;
  std::map<analysis::Object, llvm::MDNode*> tags_;
};

}  // namespace rewarp::cpu
