#pragma once

#include <cstdint>

#include "port/spec/tensor.h"

namespace rewarp::port {

/// Fills `tensor` as `init` says. Random elements depend on the seed, the tensor's name and their index alone.
/// Throws a BadInput Error for an empty range, a value that the dtype cannot hold, or a bad file.
void initialize(const Tensor& tensor, const Init& init, const SymbolValues& values, uint64_t seed);

}  // namespace rewarp::port
