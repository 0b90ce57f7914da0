#pragma once

#include "frontend/ptx/instruction.h"

namespace rewarp::ptx {

/// In the order of .rn, .rz, .rm and .rp.
enum class Rounding : uint8_t { Nearest, Zero, Down, Up };

Rounding takeRounding(Instruction& instruction);

/// The IR rounds only to nearest. For the other modes, these find on which side of that result the exact one lies.
Value add(Value a, Value b, Rounding mode);
Value multiply(Value a, Value b, Rounding mode);
Value multiplyAdd(Value a, Value b, Value c, Rounding mode);
Value divide(Value a, Value b, Rounding mode);
Value squareRoot(Value a, Rounding mode);
/// From an integer or a float.
Value toFloat(Value a, Type type, Rounding mode);

Value leastNormal(Value like);
/// As .ftz does.
Value flushSubnormal(Value a);

using Clamp = Value (*)(Value);
/// Takes .sat or .relu, and gives the function that clamps a result so.
Clamp takeClamp(Instruction& instruction);

}  // namespace rewarp::ptx
