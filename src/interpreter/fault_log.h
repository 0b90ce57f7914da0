#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "interpreter/code.h"
#include "interpreter/interpreter.h"

namespace rewarp::interpreter {

enum class Fault : uint8_t {
  DataRace,
  OutOfBounds,
  UninitializedRead,
  DivergentBarrier,
  MisalignedAccess,
  InvalidWarpMask,
  AssertionFailed,
  Deadlock,
  Timeout,
};

inline constexpr std::array<std::string_view, 9> kFaultCodes = {
    "data_race",         "out_of_bounds",     "uninitialized_read",
    "divergent_barrier", "misaligned_access", "invalid_warp_mask",
    "assertion_failed",  "deadlock",          "timeout"};

/// Thrown to end a run early.
struct Halt {
  Outcome outcome;
};

/// Collects a run's diagnostics, and decides which of them end it. A fault in a hot loop is put into words only once,
/// which is why each comes as a function that returns its Diagnostic.
class FaultLog {
 public:
  FaultLog(const Options& options, Site sites);

  bool allows(Fault fault) const { return (allowed_ & bitOf(fault)) != 0; }

  /// Returns if the fault is allowed, and also while there is a suspect, of which it may be a mere consequence.
  template <typename Describe>
  void report(Fault fault, Site site, const Describe& describe) {
    if (allows(fault)) return warn(fault, site, describe);
    if (!suspect_) fail(fault, describe());
  }

  template <typename Describe>
  void warn(Fault fault, Site site, const Describe& describe) {
    if ((warned_[site] & bitOf(fault)) != 0) return;
    warned_[site] |= bitOf(fault);
    add(fault, Severity::Warning, describe());
  }

  /// Ends the run, even if the fault is allowed.
  [[noreturn]] void fail(Fault fault, Diagnostic diagnostic);

  /// An uninitialised read of memory that other threads can write. If one of them is about to, the real fault is a
  /// race, so the run goes on for a while to see.
  template <typename Describe>
  void suspect(Site site, const Describe& describe) {
    if (allows(Fault::UninitializedRead)) return warn(Fault::UninitializedRead, site, describe);
    if (!suspect_) suspect_ = describe();
  }

  bool hasSuspect() const { return suspect_.has_value(); }
  /// For a race that accounts for the suspect.
  void dropSuspect() {
    if (!allows(Fault::DataRace)) suspect_.reset();
  }

  /// Moves the diagnostics into `result`, and makes a remaining suspect its fault.
  void finish(Result& result);

 private:
  static uint16_t bitOf(Fault fault) { return 1U << static_cast<uint8_t>(fault); }
  void add(Fault fault, Severity severity, Diagnostic diagnostic);

  uint16_t allowed_ = 0;
  std::vector<uint16_t> warned_;  ///< By site.
  std::optional<Diagnostic> suspect_;
  std::vector<Diagnostic> diagnostics_;
};

}  // namespace rewarp::interpreter
