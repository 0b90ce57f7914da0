#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <vector>

namespace rewarp {

/// A place in a file that the user wrote. Lines and columns count from 1; 0 means unknown.
struct SourceLocation {
  std::string file;
  uint32_t line = 0;
  uint32_t column = 0;

  bool operator==(const SourceLocation&) const = default;
};

enum class Severity : uint8_t { Error, Warning, Note };

/// A second place that explains a diagnostic, such as the other access of a race.
struct RelatedLocation {
  SourceLocation location;
  std::string label;
};

struct Diagnostic {
  Severity severity = Severity::Error;
  std::string code;  ///< Stable, in snake_case, and listed in docs/diagnostics.md.
  std::string message;
  SourceLocation location;
  std::string label;  ///< Printed beside the caret.
  std::vector<RelatedLocation> related;
  std::string suggestedFix;
};

/// Whose problem a failure is. The values are the command's exit statuses.
enum class Failure : uint8_t { KernelFault = 1, BadInput = 2, Unsupported = 3, Internal = 4 };

/// The one exception that rewarp throws. It holds at least one diagnostic.
class Error : public std::exception {
 public:
  Error(Failure failure, Diagnostic diagnostic);
  Error(Failure failure, std::vector<Diagnostic> diagnostics);

  Failure failure() const { return failure_; }
  const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }
  const char* what() const noexcept override { return diagnostics_.front().message.c_str(); }

 private:
  Failure failure_;
  std::vector<Diagnostic> diagnostics_;
};

/// Reports a broken invariant of rewarp's own, never a user's mistake.
[[noreturn]] void internalError(std::string message);

}  // namespace rewarp
