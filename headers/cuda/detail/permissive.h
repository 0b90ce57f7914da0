// Included first when a file does with a pointer what only nvcc and g++ permit, and rewarp spells that otherwise. The
// same text may serve other types, in a template or a macro, and keeps its meaning for those.
#pragma once

namespace __rewarp {

// `(int)p` becomes `(int)(Via<int>)p`.
template <class Integer>
struct Narrowed {
  template <class Other>
  constexpr Narrowed(Other other) : value((Integer)other) {}
  template <class Pointee>
  constexpr Narrowed(Pointee* address) : value((Integer)(unsigned long)address) {}
  constexpr operator Integer() const { return value; }

  Integer value;
};

template <class Target, bool = __is_integral(Target)>
struct Route {
  using Type = Target;
};
template <class Target>
struct Route<Target, true> {
  using Type = Narrowed<Target>;
};
template <class Target>
using Via = typename Route<Target>::Type;

// For a pointer to void, `p + n` becomes `p + Bytes() + n`, and `p += n` becomes `p += Bytes() = n`.
template <class Count>
struct Step {
  Count count;
};

struct Bytes {
  template <class Count>
  constexpr Step<Count> operator=(Count count) const {
    return {count};
  }
};

template <class Void>
struct ByteAddress {
  Void* address;

  constexpr Void* operator+(long count) const { return (char*)address + count; }
  constexpr Void* operator-(long count) const { return (char*)address - count; }
};

constexpr ByteAddress<void> operator+(void* address, Bytes) { return {address}; }
constexpr ByteAddress<const void> operator+(const void* address, Bytes) { return {address}; }
template <class Other>
constexpr Other operator+(Other value, Bytes) {
  return value;
}

template <class Value, class Count>
constexpr Value& operator+=(Value& value, Step<Count> step) {
  return value = value + Bytes() + step.count;
}
template <class Value, class Count>
constexpr Value& operator-=(Value& value, Step<Count> step) {
  return value = value + Bytes() - step.count;
}

}  // namespace __rewarp
