#pragma once

#include <dlpack/dlpack.h>

#include <string>

#include "port/spec/spec.h"

namespace rewarp::port {

DLDataType toDLPack(DataType type);

/// Whether the tensor may be given as `given`; docs/export.md lists what each dtype takes beside itself.
bool accepts(const TensorSpec& tensor, DLDataType given);

/// Whether it is one of the 8-bit floats with no negative zero, whose exponent bias is one more than in CUDA's.
bool isFnuz(DLDataType type);

bool isFloat8(const TensorSpec& tensor);

/// Such as "float32" or "complex64".
std::string describe(DLDataType type);

/// The tensor's dtype as declared, which is not always how it is stored.
std::string_view dtypeNameOf(const TensorSpec& tensor);

}  // namespace rewarp::port
