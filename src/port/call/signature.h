#pragma once

#include <dlpack/dlpack.h>

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "port/spec/binding.h"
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

/// The calls that a bound kernel accepts. The order of the checks and their messages are those of TVM's packed ABI.
/// A symbol comes from the call, else from the tensors' shapes and strides, else from the spec.
/// A call that fails a check throws a BadInput Error with the code bad_call.
class Signature {
 public:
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
    Number lowest = 0;                       ///< Of the finite values of that parameter's type.
    Number highest = 0;
  };

  /// `binding` must outlive this. Throws a BadInput Error if its spec lacks anything but symbols' values.
  explicit Signature(const Binding& binding);

  /// `positional` follows the kernel's parameters; if it holds only tensors, it skips the parameters that take none.
  void check(std::span<const CallValue> positional, std::span<const Keyword> keywords, CheckedCall& result) const;

  /// The arguments of a call that has no keywords: the kernel's parameters, then the tensors that none of them is.
  std::span<const Slot> packedSlots() const { return std::span(slots_).first(packedCount_); }
  /// There must be a value for each of those.
  void checkPacked(std::span<const CallValue> values, CheckedCall& result) const;
  /// Whether those arguments can give the symbol a value, themselves or through their shapes and strides.
  bool followsPackedCall(size_t symbol) const;

  /// Such as "saxpy(n, a, x, y)".
  std::string describe() const;

 private:
  /// An extent or a stride. Nearly all are a number or a lone symbol, which a call need not evaluate.
  struct Extent {
    const Expression* expression;
    std::optional<int64_t> constant;
    std::optional<size_t> symbol;  ///< One that no other symbols define.
  };

  struct TensorRule {
    const TensorSpec* spec;
    size_t slot;
    size_t index;  ///< Into Spec::tensors.
    DLDataType dtype;
    uint32_t elementSize;
    bool isPacked;        ///< Whether its elements are less than a byte. Its shape then counts those.
    bool isUsed = false;  ///< Whether the kernel may reach it.
    std::vector<Extent> shape;
    std::vector<Extent> strides;  ///< None for a row-major tensor.
  };

  class Call;

  std::optional<size_t> findSlot(Slot::Kind kind, size_t index) const;
  size_t addSlot(Slot::Kind kind, size_t index);
  void addParameter(size_t parameter);
  TensorRule& ruleFor(size_t tensor);
  Extent extentOf(const Expression& expression) const;
  void findForbiddenOverlaps();

  const Binding* binding_;
  std::vector<Slot> slots_;  ///< The parameters, the other tensors, the other symbols.
  size_t packedCount_ = 0;
  std::vector<TensorRule> tensors_;               ///< In the order that the parameters reach them.
  std::vector<std::pair<size_t, size_t>> apart_;  ///< Those of `tensors_` that must not overlap.
  bool onlyMovesFloat8_ = false;
};

}  // namespace rewarp::port
