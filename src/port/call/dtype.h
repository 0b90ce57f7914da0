#pragma once

#include <dlpack/dlpack.h>

#include <string>

#include "support/data_type.h"

namespace rewarp::port {

DLDataType toDLPack(DataType type);

/// Whether a tensor declared as `declared` may be given as `given`. Beyond the same type, a bool takes int8 and uint8,
/// and bfloat16 and fp8 take their bits as unsigned integers, since NumPy has no other way to hold them.
bool accepts(DataType declared, DLDataType given);

/// Such as "float32" or "complex64".
std::string describe(DLDataType type);

}  // namespace rewarp::port
