#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/data_type.h"

namespace rewarp::ir {

/// A scalar or a pointer inside a parameter or a variable, or an array of them.
struct Field {
  std::string path;  ///< Such as "box.corner[1].x"; empty when the field is the whole object.
  uint64_t offset = 0;
  uint64_t count = 1;
  uint8_t indirections = 0;  ///< 1 for `float*`, 2 for `float**`.
  /// What is found after the indirections. A vector, or a struct whose scalars are all alike, counts as its scalar
  /// when it is pointed to; `void` and other structs have none.
  std::optional<DataType> element;

  bool operator==(const Field&) const = default;
};

/// An object's type as the source declared it. It lets arguments be bound and checked, and has no effect on meaning.
struct Layout {
  std::string spelling;  ///< Such as "const float4*".
  std::vector<Field> fields;

  bool operator==(const Layout&) const = default;
};

}  // namespace rewarp::ir
