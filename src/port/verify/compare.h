#pragma once

#include <functional>
#include <vector>

#include "port/verify/reference.h"
#include "port/verify/report.h"

namespace rewarp::port {

/// The spec's tolerance, completed from the default for `dtype`. Integers have none.
Tolerance toleranceFor(const VerificationSpec& spec, DataType dtype);

/// Runs the launch under another schedule for each number from 0, and returns null after the last.
using Schedules = std::function<std::unique_ptr<Workload>(size_t)>;

/// Whether a launch may change the tensor: it is an output, or shares its memory with one.
bool mayChange(const Spec& spec, size_t tensor);

/// What a finished run says of a tensor, before any comparison.
OutputCheck survey(const Reference& reference, size_t tensor);

/// Compares what a back end left in a tensor with what the interpreter did. `schedules` is called only when elements
/// that depend on the order of atomics differ.
OutputCheck compare(const Reference& reference, size_t tensor, const Tensor& got, const Schedules& schedules);

}  // namespace rewarp::port
