#pragma once

#include <llvm/ADT/DenseMap.h>

#include <span>
#include <string>
#include <vector>

#include "ir/kernel.h"

namespace llvm {
class AllocaInst;
class DIFile;
class DILocation;
class DIType;
class DIVariable;
class Function;
class GlobalVariable;
}  // namespace llvm

/// What debug information tells of the source: places, names and types.
namespace rewarp::frontend {

/// Ties each local's declaration to its alloca, and drops the debug records, which slow every pass.
void recordDeclarations(llvm::Function& function);

/// Null for a temporary.
const llvm::DIVariable* declarationOf(const llvm::AllocaInst& variable);
const llvm::DIVariable* declarationOf(const llvm::GlobalVariable& variable);

/// Whether the source declares it, and without const.
bool isDeclaredMutable(const llvm::GlobalVariable& variable);

ir::Layout layoutOf(const llvm::DIType* type);

/// Makes Locations, and the list of files that they index.
class Locator {
 public:
  Locator(std::span<const std::string> sources, std::vector<std::string>& files) : sources_(sources), files_(files) {}

  ir::Location locate(const llvm::DIFile* file, unsigned line, unsigned column = 0);

  /// The innermost frame that is in one of the sources, or failing that, in the kernel's own file.
  ir::Location locate(const llvm::DILocation* location);

 private:
  struct File {
    std::string name;  ///< For a source, as the user gave it.
    bool isSource;
  };

  const File& identify(const llvm::DIFile* file);

  std::span<const std::string> sources_;
  std::vector<std::string>& files_;
  llvm::DenseMap<const llvm::DIFile*, File> known_;
};

}  // namespace rewarp::frontend
