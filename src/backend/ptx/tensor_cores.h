#pragma once

#include <variant>

#include "backend/ptx/select/product.h"
#include "backend/ptx/select/selection.h"
#include "intent/plan/shape.h"
#include "intent/plan/theorem.h"

namespace rewarp::nvptx {

/// What a kernel is proved to compute in launches of one shape, in a form for the tensor cores.
struct ProvedProduct {
  intent::Theorem theorem;  ///< A launch must pass its guard.
  std::string expression;   ///< Of its output, in index notation.
  Product product;
  ir::Kernel epilogue;

  /// Such as "mma of 64 x 64 x 32 in f16".
  std::string describe() const;
};

/// Where a loop multiplies what it has fetched from two different places. A kernel that has none is not worth a proof.
std::optional<ir::Location> findMultiplication(const ir::Kernel& kernel);

/// Proves what the first kernel computes, as it was imported. Otherwise says why it stays off the tensor cores.
std::variant<ProvedProduct, std::string> proveProduct(const ir::Program& program, const intent::Shape& shape,
                                                      const Architecture& architecture, bool allowsTf32);

/// Equal for launches that give a plan the same sizes.
std::vector<uint64_t> keyOf(const ir::Kernel& kernel, const intent::Shape& shape);

}  // namespace rewarp::nvptx
