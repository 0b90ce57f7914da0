#pragma once

#include "backend/ptx/codegen/unit.h"
#include "backend/ptx/select/product.h"

namespace rewarp::nvptx {

/// Writes the body of an entry that computes `product` on the tensor cores, in a one-dimensional grid of
/// Product::blocks blocks of Product::kThreads threads. Leaves the unit at its end.
void emitProduct(Unit& unit, llvm::ArrayRef<llvm::Value*> arguments, const Product& product, ir::Kernel epilogue);

}  // namespace rewarp::nvptx
