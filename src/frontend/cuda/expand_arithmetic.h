#pragma once

namespace llvm {
class Function;
}

namespace rewarp::frontend {

/// Spells out with simpler instructions the arithmetic that Program has no op for, such as overflow checks, funnel
/// shifts and 128-bit division.
void expandArithmetic(llvm::Function& function);

/// Fuses a product with the sums that use it, as nvcc does: only if that leaves no other use of the rounded product,
/// and the left product of two.
void contractProducts(llvm::Function& function);

}  // namespace rewarp::frontend
