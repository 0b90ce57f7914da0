#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

#include "rewarp/arguments.h"

/// The checks of an operation's arguments. They throw a BadInput Error.
namespace rewarp::operations {

inline constexpr uint64_t kMaxElements = INT32_MAX;

[[noreturn]] void refuse(std::string message);

/// An array of 32-bit elements.
struct Operand {
  /// `types` are those allowed; raw bytes pass for the first.
  Operand(std::string_view name, const Argument& argument, std::initializer_list<Type> types = {Type::F32});

  /// That it has the product of `extents` as its count.
  void requireShape(std::initializer_list<uint64_t> extents) const;
  /// How many rows of `columns` it has.
  uint32_t rowsOf(uint64_t columns) const;
  /// That it is writable, and overlaps none of `inputs`, except that it may be all of one of `inPlace`.
  void requireOutput(std::initializer_list<const Operand*> inputs,
                     std::initializer_list<const Operand*> inPlace = {}) const;

  std::string_view name;
  const Argument& argument;
  const Array& array;
  Type type;
  uint32_t count;
};

const Array& requireArray(std::string_view name, const Argument& argument);

/// Words that stay on the device from one kernel to the next, and start with any contents.
struct Scratch {
  explicit Scratch(uint64_t count) : words(count), resident(std::as_writable_bytes(std::span(words))) {
    resident.discard();
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  std::vector<uint32_t> words;
  Resident resident;
};

}  // namespace rewarp::operations
