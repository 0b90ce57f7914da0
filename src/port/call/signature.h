#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "port/call/tensor_rule.h"
#include "port/spec/binding.h"

namespace rewarp::port {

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
  class TensorCheck;

  std::optional<size_t> findSlot(Slot::Kind kind, size_t index) const;
  size_t addSlot(Slot::Kind kind, size_t index);
  void addParameter(size_t parameter);
  TensorRule& ruleFor(size_t tensor);
  TensorRule::Extent extentOf(const Expression& expression) const;
  void findForbiddenOverlaps();

  std::string usage() const { return "call it as " + describe(); }
  size_t slotNamed(std::string_view name) const;
  void place(std::span<const CallValue> positional, std::span<const Keyword> keywords, CheckedCall& call) const;
  void place(size_t slot, const CallValue& value, CheckedCall& call) const;
  void checkFixed(size_t slot, const CallValue& value) const;
  void checkPlaced(CheckedCall& call) const;

  const Binding* binding_;
  std::vector<Slot> slots_;  ///< The parameters, the other tensors, the other symbols.
  size_t packedCount_ = 0;
  std::vector<size_t> symbolSlots_;
  std::vector<size_t> fixedSlots_;
  std::vector<TensorRule> tensors_;               ///< In the order that the parameters reach them.
  std::vector<std::pair<size_t, size_t>> apart_;  ///< Those of `tensors_` that must not overlap.
  bool onlyMovesFloat8_ = false;
};

}  // namespace rewarp::port
