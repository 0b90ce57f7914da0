#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "interpreter/interpreter.h"
#include "port/spec/tensor.h"
#include "runtime/backend.h"

namespace rewarp::port {

struct Tolerance {
  double atol = 0;
  double rtol = 0;
};

/// How the elements that depend on the order of atomics were compared. All others are compared one by one.
enum class Method : uint8_t {
  Elementwise,
  Multiset,  ///< Schedules give the same values in different places.
  Spread,    ///< Schedules round differently, and the tolerance is widened by OutputCheck::slack.
  None,      ///< Schedules have nothing in common.
};

/// One tensor of a back end, against the interpreter's.
struct OutputCheck {
  std::string name;
  Tolerance tolerance;
  uint64_t elements = 0;
  uint64_t compared = 0;
  uint64_t unwritten = 0;  ///< The kernel leaves them alone, and so must the back end.
  uint64_t undefined = 0;  ///< They hold a copy of unwritten bytes, and are not compared.
  uint64_t unchecked = 0;
  uint64_t mismatches = 0;
  std::vector<std::string> firstMismatches;  ///< Such as "y[3, 0] is 1.5, expected 2".
  double maxAbsDiff = 0;
  double maxRelDiff = 0;
  interpreter::OrderDependence order = interpreter::OrderDependence::None;
  Method method = Method::Elementwise;
  double slack = 0;
};

/// One launch of the kernel.
struct CaseResult {
  enum class Kind : uint8_t { User, Reduced, Edge };
  enum class Status : uint8_t {
    Passed,
    Failed,
    Interpreted,   ///< The interpreter found no fault, and no back end was compared with it.
    Precondition,  ///< The kernel does not hold at this size.
    Skipped,
  };

  Kind kind = Kind::User;
  Status status = Status::Skipped;
  std::string detail;                                    ///< Why it was not compared.
  std::vector<std::pair<std::string, int64_t>> symbols;  ///< Those that shapes depend on.
  std::vector<std::pair<std::string, TensorType>> tensors;
  uint64_t blocks = 0;
  uint64_t blocksInterpreted = 0;
  uint64_t operations = 0;
  std::vector<OutputCheck> outputs;

  /// Such as "rows = 4, cols = 33".
  std::string describeSize() const;
};

struct VerificationReport {
  bool passed = false;
  std::string backend;
  std::string executedOn;
  /// False for the back end that is the interpreter.
  bool comparedWithInterpreter = true;
  bool ranOnNpu = false;
  runtime::Artifact artifact;
  std::vector<CaseResult> cases;       ///< The user's own comes first.
  std::vector<std::string> unchecked;  ///< Each names results of the user's launch that were not compared, and why.
  std::vector<Diagnostic> diagnostics;

  /// "golden" for results that are or equal the interpreter's; "compiles_only" where none could be compared;
  /// "runs_on_npu" in place of "golden" after a device has run them; "unverified" after a failure.
  std::string_view level() const;
  /// The greatest over all outputs of all cases.
  double maxAbsDiff() const;
  double maxRelDiff() const;
  Tolerance tolerance() const;
};

std::string_view nameOf(Method method);
std::string_view nameOf(interpreter::OrderDependence order);
std::string_view nameOf(CaseResult::Kind kind);
std::string_view nameOf(CaseResult::Status status);

}  // namespace rewarp::port
