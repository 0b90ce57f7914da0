#pragma once

#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <variant>

#include "rewarp/types.h"

namespace rewarp {

/// A span, or a container that is not about to be destroyed.
template <typename Range>
concept Contiguous = std::ranges::contiguous_range<Range> && std::ranges::borrowed_range<Range> &&
                     std::is_trivially_copyable_v<std::ranges::range_value_t<Range>>;

/// The caller's memory. It owns nothing.
struct Array {
  Array() = default;
  template <Contiguous Range>
  Array(Range&& range)
      : bytes(std::as_bytes(std::span(range))),
        element(typeOf<std::ranges::range_value_t<Range>>()),
        isWritable(!std::is_const_v<std::remove_reference_t<std::ranges::range_reference_t<Range>>>) {}

  std::span<const std::byte> bytes;
  std::optional<Type> element;  ///< None for raw bytes, which pass for any type.
  bool isWritable = true;
};

/// Copies between the host and a device with memory of its own. On any other, all of these stay 0.
struct Transfers {
  uint64_t coldUploads = 0;  ///< Arrays that had to be copied to the device.
  uint64_t warmReuses = 0;   ///< Resident ones that were there already.
  uint64_t bytesUploaded = 0;
  uint64_t bytesDownloaded = 0;
  uint64_t bytesSaved = 0;  ///< What the warm reuses did not upload.

  bool operator==(const Transfers&) const = default;
};

/// An array that stays on the device between dispatches, and follows them from one back end to another. Copies are
/// handles to the same one, for one thread at a time. The array must outlive them.
class REWARP_API Resident {
 public:
  explicit Resident(Array array);

  const Array& array() const;
  /// Brings what kernels have written back to the array. Until then, the array may be out of date.
  Result<> download();
  /// Says that the host has changed the array, which then replaces what the device has.
  void invalidate();
  /// Says that the contents no longer matter, so that the next dispatch uploads nothing.
  void discard();
  Transfers transfers() const;

  struct State;
  State& state() const { return *state_; }

 private:
  std::shared_ptr<State> state_;
};

/// What a kernel's parameter gets.
struct Argument {
  /// A number, or the bytes of a struct or a 16-bit float.
  struct Scalar {
    std::optional<Type> type;  ///< None for raw bytes, which pass for any type of their size.
    std::string bytes;
  };

  Argument(Array array) : content(array) {}
  template <Contiguous Range>
  Argument(Range&& range) : content(Array(std::forward<Range>(range))) {}
  Argument(std::nullptr_t) : content(Array()) {}
  Argument(Resident resident) : content(std::move(resident)) {}
  Argument(Scalar scalar) : content(std::move(scalar)) {}
  /// An integer passes for any integer type that can hold it.
  template <typename T>
    requires(typeOf<T>().has_value())
  Argument(T number) : content(Scalar{typeOf<T>(), {reinterpret_cast<const char*>(&number), sizeof number}}) {}

  template <typename T>
    requires std::is_trivially_copyable_v<T>
  static Argument byValue(const T& object) {
    return Scalar{std::nullopt, {reinterpret_cast<const char*>(&object), sizeof object}};
  }

  std::variant<Array, Resident, Scalar> content;
};

}  // namespace rewarp
