#pragma once

#include <dlpack/dlpack.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "port/spec/binding.h"
#include "runtime/launch.h"

namespace rewarp::port {

/// What a caller passes, in no language's terms.
struct CallValue {
  enum class Kind : uint8_t { None, Bool, Integer, Float, Tensor, Other };

  Kind kind = Kind::None;
  Number number = 0;
  const DLTensor* tensor = nullptr;
  bool isReadOnly = false;
  std::string_view typeName;  ///< The caller's own word for it, for messages.
};

struct Keyword {
  std::string_view name;
  CallValue value;
};

/// What Arguments::bind takes. The buffers are the caller's own memory.
struct CheckedCall {
  SymbolValues values;
  std::vector<runtime::Buffer> tensors;
};

/// The calls that a bound kernel accepts. The order of the checks and their messages are those of TVM's packed ABI.
class Signature {
 public:
  /// `binding` must outlive this. Throws a BadInput Error if its spec lacks anything but symbols' values.
  explicit Signature(const Binding& binding);

  /// `positional` follows the kernel's parameters; if it holds only tensors, it skips the parameters that take none.
  /// A symbol comes from the call, else from the tensors' shapes and strides, else from the spec.
  /// Throws a BadInput Error with the code bad_call.
  CheckedCall check(std::span<const CallValue> positional, std::span<const Keyword> keywords) const;

  /// Such as "saxpy(n, a, x, y)".
  std::string describe() const;

 private:
  /// A name that a call may give.
  struct Slot {
    enum class Kind : uint8_t {
      Tensor,
      Symbol,
      Fixed,  ///< A parameter that the spec's `arguments` gives. It only holds a position.
    };

    Kind kind;
    std::string name;
    size_t index = 0;                        ///< Into Spec::tensors or Spec::symbols.
    const Recipe::Scalar* scalar = nullptr;  ///< The parameter that a symbol fills.
    bool isUsed = false;                     ///< Whether the kernel may reach a tensor.
  };

  class Call;

  size_t addSlot(Slot::Kind kind, size_t index);
  size_t addParameter(size_t parameter);

  const Binding* binding_;
  std::vector<Slot> slots_;
  std::vector<size_t> parameterSlots_;
  std::vector<size_t> tensorSlots_;  ///< In the order that the parameters reach them.
};

}  // namespace rewarp::port
