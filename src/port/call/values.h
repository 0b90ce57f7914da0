#pragma once

#include <dlpack/dlpack.h>

#include <string_view>
#include <vector>

#include "port/spec/expression.h"
#include "runtime/launch.h"

namespace rewarp::port {

/// What a caller passes, in no language's terms.
struct CallValue {
  enum class Kind : uint8_t { None, Bool, Integer, Float, Tensor, Other };

  Kind kind = Kind::None;
  Number number = 0;
  const DLTensor* tensor = nullptr;  ///< Null for any other kind.
  bool isReadOnly = false;
  std::string_view typeName;  ///< The caller's own word for it, for messages.
};

struct Keyword {
  std::string_view name;
  CallValue value;
};

/// What Arguments::bind takes. The buffers are the caller's own memory. To check a call into a used one allocates
/// nothing.
struct CheckedCall {
  SymbolValues values;
  std::vector<runtime::Buffer> tensors;
  std::vector<const CallValue*> given;  ///< For each of the signature's slots; null where the call gives nothing.
};

}  // namespace rewarp::port
