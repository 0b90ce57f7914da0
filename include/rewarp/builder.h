#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "rewarp/program.h"

namespace rewarp {

/// As a default argument, the place of the call.
struct Caller {
  Caller(const char* file = __builtin_FILE(), uint32_t line = __builtin_LINE()) : file(file), line(line) {}

  const char* file;
  uint32_t line;
};

/// One scalar of each thread, in the kernel being built. Its type decides what operators do, as in C.
struct Value {
  struct Owner;

  Type type = Type::Bool;
  std::optional<Type> element{};  ///< What a pointer points to. Assigning to it reinterprets the pointer.
  std::shared_ptr<Owner> owner{};
  uint32_t index = 0;
};

using Values = std::vector<Value>;

/// A Value, or a number that takes the type that its place calls for, or else its own.
struct Operand {
  Operand(Value value, Caller caller = {}) : content(std::move(value)), caller(caller) {}
  template <typename T>
    requires(typeOf<T>().has_value())
  Operand(T number, Caller caller = {})
      : content(std::conditional_t<std::is_floating_point_v<T>, double, int64_t>(number)),
        type(*typeOf<T>()),
        caller(caller) {}

  std::variant<Value, int64_t, double> content;
  Type type = Type::Bool;  ///< A number's own.
  Caller caller;
};

/// Two Values must have the same type, but for a pointer plus or minus an integer, which counts elements.
REWARP_API Value operator+(const Operand& a, const Operand& b);
REWARP_API Value operator-(const Operand& a, const Operand& b);
REWARP_API Value operator*(const Operand& a, const Operand& b);
REWARP_API Value operator/(const Operand& a, const Operand& b);
REWARP_API Value operator%(const Operand& a, const Operand& b);
REWARP_API Value operator&(const Operand& a, const Operand& b);
REWARP_API Value operator|(const Operand& a, const Operand& b);
REWARP_API Value operator^(const Operand& a, const Operand& b);
REWARP_API Value operator<<(const Operand& a, const Operand& b);
REWARP_API Value operator>>(const Operand& a, const Operand& b);
REWARP_API Value operator==(const Operand& a, const Operand& b);
REWARP_API Value operator!=(const Operand& a, const Operand& b);
REWARP_API Value operator<(const Operand& a, const Operand& b);
REWARP_API Value operator<=(const Operand& a, const Operand& b);
REWARP_API Value operator>(const Operand& a, const Operand& b);
REWARP_API Value operator>=(const Operand& a, const Operand& b);
REWARP_API Value operator-(const Operand& a);
REWARP_API Value operator!(const Operand& a);

/// A block or a loop, for jumps from inside it.
struct Label {
  std::shared_ptr<Value::Owner> owner;
  uint32_t index = 0;
};

/// Makes a Program, one kernel after another. Each op is located at its call. No call fails: `finish` reports the
/// first mistake.
class REWARP_API Builder {
 public:
  enum class Overlap : uint8_t { Allowed, Forbidden };

  Builder();
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  ~Builder();

  /// Ends the kernel before, and starts one.
  void kernel(std::string_view name, uint32_t maxThreads = 0, Caller caller = {});
  /// Leaves the builder empty.
  Result<Program> finish();
  /// Locates what follows in a front end's own source; without one, at its calls again.
  void locate(std::optional<Location> location);

  /// Parameters, in order. An aggregate is a struct passed by value, and gives a pointer to its bytes.
  Value scalar(std::string_view name, Type type, Caller caller = {});
  Value pointer(std::string_view name, Type element, Overlap overlap = Overlap::Allowed, Caller caller = {});
  Value aggregate(std::string_view name, uint32_t size, Caller caller = {});

  /// The address of an array. One in Device or Constant space starts as `contents` and then zeros, and every kernel
  /// that names it gets the same one.
  Value variable(std::string_view name, Space space, Type element, uint64_t count = 1,
                 std::span<const std::byte> contents = {}, Caller caller = {});
  /// The address of a string, for `print` and `trap`.
  Value text(std::string_view text, Caller caller = {});
  Value constant(Type type, const Operand& number);

  /// Each is an I32. `globalId` is blockId * blockDim + threadId.
  Value threadId(int axis = 0, Caller caller = {});
  Value blockId(int axis = 0, Caller caller = {});
  Value blockDim(int axis = 0, Caller caller = {});
  Value gridDim(int axis = 0, Caller caller = {});
  Value globalId(int axis = 0, Caller caller = {});

  /// Any other op of docs/ir.md by its name, such as "exp", "shuffle_xor", "atomic_add", "barrier" or "exit".
  Value op(std::string_view name, const std::vector<Operand>& operands = {}, Access access = {}, Caller caller = {});
  /// One whose operands do not settle its result's type, such as "bitcast".
  Value op(std::string_view name, Type result, const std::vector<Operand>& operands, Caller caller = {});
  /// As C converts.
  Value cast(Type type, const Operand& value);
  Value load(const Operand& address, Access access = {});
  void store(const Operand& address, const Operand& value, Access access = {});

  /// Each function is called once, at once, to build a region.
  void when(const Operand& condition, const std::function<void()>& then, const std::function<void()>& otherwise = {});
  /// These give what `breakFrom` passes. A loop's body that does not jump goes round again with the same values.
  Values block(const std::function<void(const Label&)>& body, Caller caller = {});
  Values loop(const std::vector<Operand>& initial, const std::function<void(const Label&, const Values&)>& body,
              Caller caller = {});
  void breakFrom(const Label& label, const std::vector<Operand>& results = {}, Caller caller = {});
  void continueWith(const Label& loop, const std::vector<Operand>& next = {}, Caller caller = {});

  /// `for (i = begin; i < end; i += step)`. The second form carries values round, and gives their last.
  void forRange(const Operand& begin, const Operand& end, const Operand& step, const std::function<void(Value)>& body);
  Values forRange(const Operand& begin, const Operand& end, const Operand& step, const std::vector<Operand>& initial,
                  const std::function<Values(Value, const Values&)>& body);

  struct State;

 private:
  std::shared_ptr<State> state_;
};

}  // namespace rewarp
