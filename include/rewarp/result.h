#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#define REWARP_API __attribute__((visibility("default")))

namespace rewarp {

/// Lines and columns count from 1; 0 means unknown.
struct Location {
  std::string file;
  uint32_t line = 0;
  uint32_t column = 0;
};

struct Problem {
  /// Whose problem it is. The first four are errors, and their values are the command's exit statuses.
  enum class Kind : uint8_t { KernelFault = 1, BadInput, Unsupported, Internal, Warning, Note };

  struct Related {
    Location location;
    std::string label;
  };

  Kind kind = Kind::BadInput;
  std::string code{};  ///< Stable, and listed in docs/diagnostics.md.
  std::string message{};
  std::string suggestedFix{};
  Location location{};
  std::string label{};             ///< What happens at `location`.
  std::vector<Related> related{};  ///< Such as the other access of a race.
};

/// As a compiler prints them: location, message, source line and fix.
REWARP_API std::string describe(std::span<const Problem> problems);

/// Prints them to standard error, and aborts.
[[noreturn]] REWARP_API void abortWith(std::span<const Problem> problems);

/// A value, or the problems that kept it from being made. No function that returns one throws.
template <typename T = std::monostate>
class [[nodiscard]] Result {
 public:
  Result() : value_(std::in_place) {}
  Result(T value) : value_(std::move(value)) {}
  Result(Problem error) : problems_{std::move(error)} {}
  /// Not empty, and the first is an error. `return other.problems();` passes a failure on.
  Result(std::vector<Problem> problems) : problems_(std::move(problems)) {}

  explicit operator bool() const { return value_.has_value(); }

  /// These abort with the problems if there is no value.
  T& operator*() & { return *operator->(); }
  const T& operator*() const& { return *operator->(); }
  T operator*() && { return std::move(*operator->()); }
  T* operator->() { return value_ ? &*value_ : (abortWith(problems_), nullptr); }
  const T* operator->() const { return value_ ? &*value_ : (abortWith(problems_), nullptr); }

  /// Empty if there is a value.
  const std::vector<Problem>& problems() const { return problems_; }
  /// The first of them. Its code is empty if there is a value.
  Problem error() const { return problems_.empty() ? Problem{} : problems_.front(); }

 private:
  std::optional<T> value_;
  std::vector<Problem> problems_;
};

}  // namespace rewarp
