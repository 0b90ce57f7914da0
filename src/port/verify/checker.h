#pragma once

#include <future>
#include <memory>
#include <vector>

#include "port/verify/reference.h"
#include "port/verify/report.h"
#include "port/verify/sizes.h"
#include "port/verify/verify.h"

namespace rewarp::port {

/// Checks single launches of one kernel on one back end, and keeps the report.
class Checker {
 public:
  Checker(const Binding& binding, const runtime::Backend& backend, const VerifyOptions& options);

  const Binding& binding() const { return binding_; }
  const VerifyOptions& options() const { return options_; }
  const Sizes& sizes() const { return sizes_; }
  VerificationReport& report() { return report_; }
  bool failed() const;

  /// On generated data; null if the launch is illegal at this size.
  std::unique_ptr<Workload> generate(const Size& size) const;

  /// Compiles on another thread. The result must be collected before `compare`.
  std::future<runtime::Artifact> prepare(const Workload& workload);

  /// Adds a case to the report, as skipped. The reference is valid until the next is added.
  CaseResult& record(CaseResult::Kind kind, const Size& size, const Workload* workload, const Reference* reference);
  void add(Diagnostic diagnostic) { report_.diagnostics.push_back(std::move(diagnostic)); }

  /// Runs the back end on `workload`, and compares that with `reference` if it finished.
  void compare(CaseResult& result, Workload& workload, const Reference& reference);

  /// Records a generated launch whose interpretation finished, and compares the back end with it.
  void checkGenerated(CaseResult::Kind kind, const Size& size, Workload& workload, const Reference& reference);

 private:
  std::unique_ptr<Workload> remake(const CaseResult& result, const SymbolValues& values) const;
  void compareTensors(CaseResult& result, const Workload& workload, const Reference& reference);

  const Binding& binding_;
  const runtime::Backend& backend_;
  const VerifyOptions& options_;
  const Sizes sizes_;
  std::unique_ptr<runtime::Pipeline> pipeline_;
  std::vector<Dim3> compiledBlocks_;
  VerificationReport report_;
};

}  // namespace rewarp::port
