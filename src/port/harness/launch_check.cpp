#include "port/harness/launch_check.h"

#include <fmt/core.h>

#include <algorithm>

#include "port/capture/saved_launch.h"
#include "port/spec/npy.h"
#include "port/verify/verify.h"
#include "runtime/compiler.h"

namespace rewarp::port {
namespace {

namespace fs = std::filesystem;
using Verdict = LaunchCheck::Verdict;

/// Runs nothing: it leaves the tensors as the program's own launch did.
class Replay final : public runtime::Pipeline {
 public:
  explicit Replay(const Spec& spec) : spec_(spec) {}

  runtime::Artifact prepare(const runtime::Launch&) override { return {}; }

  void run(const runtime::Launch& launch) override {
    for (size_t i = 0; i < spec_.tensors.size(); ++i) {
      const TensorSpec& tensor = spec_.tensors[i];
      const fs::path result = spec_.path.parent_path() / SavedLaunch::kResults / (tensor.name + ".npy");
      if (!fs::exists(result)) continue;
      readNpy(result, {tensor.name, TensorType::evaluate(tensor, spec_.values()), launch.buffers[i].data});
    }
  }

 private:
  const Spec& spec_;
};

class RecordedBackend final : public runtime::Backend {
 public:
  explicit RecordedBackend(const Spec& spec) : spec_(spec) {}

  std::string_view name() const override { return "the patched program"; }
  runtime::DeviceStatus status() const override { return {.available = true, .description = "the patched program"}; }

  std::unique_ptr<runtime::Pipeline> createPipeline(std::shared_ptr<const ir::Program>, size_t,
                                                    const runtime::CompileOptions&) const override {
    return std::make_unique<Replay>(spec_);
  }

 private:
  const Spec& spec_;
};

void compare(const Binding& binding, LaunchCheck& check) {
  VerifyOptions options;
  options.edgeCases = false;
  options.allowed = {"data_race",         "out_of_bounds",     "uninitialized_read",
                     "divergent_barrier", "misaligned_access", "invalid_warp_mask"};
  const VerificationReport report = verify(binding, RecordedBackend(binding.spec()), options).report;
  check.diagnostics = report.diagnostics;
  check.maxAbsDiff = report.maxAbsDiff();
  const auto differs = [](const OutputCheck& output) { return output.mismatches != 0; };
  if (report.passed && report.level() == "golden") {
    check.verdict = report.unchecked.empty() ? Verdict::Verified : Verdict::VerifiedInPart;
  } else if (!report.cases.empty() && std::ranges::any_of(report.cases.front().outputs, differs)) {
    check.verdict = Verdict::Differs;
  }
}

}  // namespace

std::string_view nameOf(Verdict verdict) {
  constexpr std::string_view kNames[] = {"verified", "verified_in_part", "differs", "unchecked"};
  return kNames[static_cast<size_t>(verdict)];
}

LaunchCheck checkLaunch(const fs::path& folder) {
  LaunchCheck check{.kernel = folder.filename(), .folder = folder};
  std::string doubt;
  try {
    const Binding binding(loadSpec(folder / SavedLaunch::kSpec),
                          runtime::loadProgram(folder / SavedLaunch::kProgram).program, 0);
    check.kernel = binding.kernel().name;
    if (!fs::exists(folder / SavedLaunch::kResults)) {
      doubt = ": the launch did not end";
    } else {
      compare(binding, check);
    }
    // The copy may then be what differs.
    if (check.verdict == Verdict::Differs && !binding.spec().assumptions.empty()) {
      check.verdict = Verdict::Unchecked;
      doubt = ": its saved copy assumes that " + binding.spec().assumptions.front().text;
    }
  } catch (const Error& error) {
    check.diagnostics = error.diagnostics();
  }
  if (check.verdict != Verdict::Unchecked) return check;
  for (Diagnostic& diagnostic : check.diagnostics)
    diagnostic.severity = std::max(diagnostic.severity, Severity::Warning);
  check.diagnostics.push_back({.severity = Severity::Warning,
                               .code = "launch_unchecked",
                               .message = fmt::format("`{}` is not verified{}", check.kernel, doubt),
                               .location = {folder / SavedLaunch::kSpec}});
  return check;
}

}  // namespace rewarp::port
