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

/// Throws a BadInput Error if the run wrote a tensor that may not change.
void requireInputsUnwritten(const Binding& binding, const Reference& reference);

/// What a finished run says of a tensor, before any comparison.
OutputCheck survey(const Reference& reference, size_t tensor);

/// Compares what a back end left in a tensor with what the interpreter did. `schedules` is called only when elements
/// that depend on the order of atomics differ. `slack` widens the tolerance.
OutputCheck compare(const Reference& reference, size_t tensor, const Tensor& got, const Schedules& schedules,
                    double slack = 0);

/// Whether two tensors of one type agree element by element.
bool agree(const Tensor& got, const Tensor& want, Tolerance tolerance);

/// With no tolerance: none if both have the same value this many elements from their start, or else what they have.
std::optional<std::string> compareSlot(const Tensor& got, const Tensor& want, uint64_t slot);

}  // namespace rewarp::port
