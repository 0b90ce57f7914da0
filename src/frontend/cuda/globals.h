#pragma once

#include <llvm/ADT/DenseMap.h>

#include <string>

#include "ir/builder.h"
#include "ir/program.h"

namespace llvm {
class Constant;
class Function;
class GlobalVariable;
class Module;
}  // namespace llvm

namespace rewarp::frontend {

/// Thrown inside the importer for what a Program cannot express, and caught where its location is known.
struct Inexpressible {
  std::string feature;
  std::string reason;
  std::string suggestion;
};

bool isShared(const llvm::GlobalVariable& variable);

/// A variable's name in the source, with its namespaces.
std::string sourceName(const llvm::GlobalVariable& variable);

/// A Program has no functions, so the address of one is a number. It comes of the name, and so is the same in every
/// Program, and never that of another module's function.
uint64_t functionAddress(const llvm::Function& function);

/// A module's device and constant variables, which enter the Program as they are asked for.
class Globals {
 public:
  /// Starts with those that the host may name, used or not.
  Globals(const llvm::Module& module, std::vector<ir::Global>& globals);

  uint32_t indexOf(const llvm::GlobalVariable& variable);

  /// An i1 that says whether `pointer` is into a `__constant__` variable.
  ir::Value isInConstantMemory(ir::Builder& builder, ir::Value pointer) const;

 private:
  void write(const llvm::Constant& value, uint64_t offset, ir::Global& global);

  const llvm::Module& module_;
  std::vector<ir::Global>& globals_;
  llvm::DenseMap<const llvm::GlobalVariable*, uint32_t> indices_;
  llvm::DenseMap<const llvm::GlobalVariable*, Inexpressible> failures_;
};

}  // namespace rewarp::frontend
