#pragma once

#include "frontend/ptx/syntax.h"
#include "ir/layout.h"

/// PTX says little of types, so a layout here has no spelling, and an integer takes either sign.
namespace rewarp::ptx {

ir::Layout layoutOf(const syntax::Variable& variable);

/// Infers from a kernel's body which parameters are pointers, and which fields a struct has. A field is named for its
/// offset, as `at8`.
std::vector<ir::Layout> parameterLayouts(const syntax::Function& kernel);

}  // namespace rewarp::ptx
