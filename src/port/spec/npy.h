#pragma once

#include <filesystem>

#include "port/spec/tensor.h"

namespace rewarp::port {

/// Fills `tensor` from a NumPy file with its dtype and shape; bfloat16 is stored as uint16 bits, and fp8 as uint8.
/// Throws a BadInput Error that says how the file differs, at the `origin` that names it.
void readNpy(const std::filesystem::path& path, const Tensor& tensor, const Origin& origin = {});

/// Writes the whole file or nothing.
void writeNpy(const std::filesystem::path& path, const Tensor& tensor);

}  // namespace rewarp::port
