#pragma once

#include <span>

#include "intent/plan/shape.h"

/// How the accesses of a specialised plan sit in the tensors that a shape describes.
namespace rewarp::intent {

/// Whether these are equal slices of one tensor, which together meet each of its elements once.
bool covers(const TilePlan& plan, const Shape& shape, std::span<const TilePlan::Access> slices);

/// Whether an access's rows are the tensor's own, and not those of another matrix in the same memory.
bool keepsRows(const TilePlan& plan, const Shape& shape, const TilePlan::Access& access);

/// Whether a tensor is declared with several axes of more than one element.
bool hasRows(const Shape& shape, uint32_t tensor);

/// Whether an access runs along the whole of one of such a tensor's own axes. It does for any other tensor.
bool isOwnAxis(const TilePlan& plan, const Shape& shape, const TilePlan::Access& access, AxisId axis);

}  // namespace rewarp::intent
