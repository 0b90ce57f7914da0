#pragma once

#include <string>

#include "backend/ptx/select/product.h"
#include "intent/plan/plan.h"

namespace rewarp::nvptx {

/// Reads a specialised plan of `kernel` as one sum of products of two loads, under any elementwise epilogue. Fills in
/// both and returns nothing, or else says why the plan is not that.
std::string matchProduct(const intent::TilePlan& plan, const ir::Kernel& kernel, Product& product,
                         ir::Kernel& epilogue);

}  // namespace rewarp::nvptx
