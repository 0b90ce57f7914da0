#include "interpreter/fault_log.h"

#include <algorithm>

namespace rewarp::interpreter {

FaultLog::FaultLog(const Options& options, Site sites) : warned_(sites) {
  for (size_t i = 0; i < kFaultCodes.size(); ++i) {
    if (std::ranges::count(options.allowed, kFaultCodes[i]) != 0) allowed_ |= bitOf(static_cast<Fault>(i));
  }
}

void FaultLog::fail(Fault fault, Diagnostic diagnostic) {
  if (!suspect_) add(fault, allows(fault) ? Severity::Warning : Severity::Error, std::move(diagnostic));
  throw Halt{Outcome::Faulted};
}

void FaultLog::add(Fault fault, Severity severity, Diagnostic diagnostic) {
  diagnostic.severity = severity;
  diagnostic.code = kFaultCodes[static_cast<size_t>(fault)];
  const auto isSame = [&](const Diagnostic& other) {
    return other.code == diagnostic.code && other.location == diagnostic.location;
  };
  if (severity == Severity::Error) {
    std::erase_if(diagnostics_, isSame);
    diagnostics_.insert(diagnostics_.begin(), std::move(diagnostic));
  } else if (std::ranges::none_of(diagnostics_, isSame)) {
    diagnostics_.push_back(std::move(diagnostic));
  }
}

void FaultLog::finish(Result& result) {
  if (suspect_) {
    add(Fault::UninitializedRead, Severity::Error, std::move(*suspect_));
    result.outcome = Outcome::Faulted;
  }
  result.diagnostics = std::move(diagnostics_);
}

}  // namespace rewarp::interpreter
