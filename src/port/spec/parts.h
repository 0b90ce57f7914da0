#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "ir/kernel.h"

namespace rewarp::port {

/// An object, a struct's member or an array's element: the fields of a layout whose paths agree up to `depth`.
struct Part {
  std::span<const ir::Field> fields;
  size_t depth = 0;
  std::string_view name;  ///< Such as "corner" or "[1]".

  /// Whether it is a scalar, a pointer or an array of them, and so has no parts.
  bool isField() const { return fields.size() == 1 && fields[0].path.size() == depth; }
  bool isElement() const { return name.starts_with('['); }

  /// Its members or elements, in order.
  std::vector<Part> parts() const;
};

/// Program text may leave a parameter's layout out. Its integers then have no sign, and its pointers no dtype.
ir::Layout layoutOf(const ir::Kernel& kernel, const ir::Parameter& parameter);

}  // namespace rewarp::port
