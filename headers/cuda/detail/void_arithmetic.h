// Included first when a file adds to a pointer to void, which nvcc and g++ count in bytes. rewarp then spells `p + n`
// as `p + Bytes() + n`, and `p += n` as `p += Bytes() = n`. Other types keep their meaning, for templates and macros.
#pragma once

namespace __rewarp {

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
