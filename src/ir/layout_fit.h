#pragma once

#include <algorithm>

#include "ir/kernel.h"

namespace rewarp::ir {

/// Of a struct that is passed by value. CUDA allows as much for all parameters together.
inline constexpr uint32_t kMaxAggregateBytes = 32764;

/// Whether the field is of scalars or pointers, and lies within an object of `size` bytes.
inline bool fitsIn(const Field& field, uint64_t size) {
  if (field.indirections == 0 && !field.element) return false;
  const uint64_t stride = field.indirections != 0 ? sizeOf(Type::Ptr) : sizeOf(*field.element);
  return field.offset <= size && field.count <= (size - field.offset) / stride;
}

inline bool fitsIn(const Layout& layout, uint64_t size) {
  return std::ranges::all_of(layout.fields, [&](const Field& field) { return fitsIn(field, size); });
}

/// The bytes that a launch gives for a parameter of this type.
inline uint64_t argumentSize(const Parameter& parameter, Type type) {
  return parameter.aggregateSize != 0 ? parameter.aggregateSize : sizeOf(type);
}

/// For a front end, whose source may declare more than a Program keeps, as for a parameter that it rejects.
inline Layout cutToFit(Layout layout, uint64_t size) {
  std::erase_if(layout.fields, [&](const Field& field) { return !fitsIn(field, size); });
  return layout;
}

}  // namespace rewarp::ir
