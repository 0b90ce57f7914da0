#pragma once

#include <variant>

#include "intent/prove/prover.h"
#include "port/spec/binding.h"

namespace rewarp::port {

/// The launch that these values of the symbols give, or why there is none. Nothing is allocated: each tensor has a
/// made-up address, which only those of its alias group share.
std::variant<intent::Shape, intent::Obstacle> shapeOf(const Binding& binding, const SymbolValues& values);

/// The theorem if the launch passes its guard, which a proof takes on trust as far as overlap goes.
intent::Recognition admit(intent::Theorem theorem, const ir::Kernel& kernel, const intent::Shape& shape);

/// What the kernel computes in the spec's own launch.
intent::Recognition recognize(const Binding& binding, const intent::Budget& budget);

}  // namespace rewarp::port
