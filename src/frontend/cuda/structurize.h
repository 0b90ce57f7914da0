#pragma once

#include "frontend/cuda/translator.h"

namespace rewarp::frontend {

/// Translates a flattened function into nested blocks, ifs and loops, as close to its source as the graph allows.
/// Each basic block appears once, so the lanes that reach it in one iteration of its loops run it together.
void structurize(llvm::Function& function, Translator& translator, ir::Builder& body);

}  // namespace rewarp::frontend
