#pragma once

#include <string>

#include "backend/ptx/select/product.h"
#include "backend/ptx/select/selection.h"

namespace rewarp::nvptx {

/// The PTX of a program that the back end has lowered. Its first kernel becomes an entry named for its symbol. With
/// `product`, the second is the epilogue of one more entry, whose name ends in Product::kEntrySuffix.
std::string generate(ir::Program program, const Target& target, const std::optional<Product>& product, bool optimize);

}  // namespace rewarp::nvptx
