#include "rewarp/conformance.h"

#include <fmt/core.h>

#include <algorithm>

#include "api/backends.h"
#include "api/problems.h"
#include "api/program.h"
#include "api/target.h"
#include "conformance/trial.h"
#include "ir/verify.h"
#include "ir/walk.h"
#include "transform/eliminate_dead_code.h"

namespace rewarp {

using namespace api;
using namespace conformance;

namespace {

/// Compiling costs a back end more than running does.
constexpr size_t kCasesPerKernel = 48;

/// Something that shows a difference, and is made smaller for as long as it still does.
class Shrinker {
 public:
  Shrinker(const std::shared_ptr<Backend>& backend, const Trial& trial, Trial::Difference difference)
      : backend_(backend), trial_(trial), program_(trial.write()), difference_(std::move(difference)) {}

  Conformance::Mismatch shrink() {
    if (difference_.thread) {
      Trial one{trial_.cases, trial_.inputs, difference_.thread};
      attempt(one, [&] { return one.write(); });
      one.hasConstants = true;
      attempt(one, [&] { return one.write(); });
    }
    std::vector<ir::OpId> effects;
    const ir::Kernel& kernel = program_.kernels[0];
    ir::walk(kernel, kernel.body, [&](ir::OpId id) {
      if (!kernel[id].has(ir::Pure | ir::Terminator)) effects.push_back(id);
    });
    std::ranges::reverse(effects);
    for (const ir::OpId id : effects) attempt(trial_, [&] { return without(id); });
    return {std::string(ir::nameOf(trial_.cases[0].op)), difference_.message, wrap(program_)};
  }

 private:
  /// One that is invalid, or has a fault of its own, shows nothing.
  void attempt(const Trial& trial, const std::function<ir::Program()>& write) {
    std::ignore = guard([&] {
      ir::Program program = write();
      std::optional<Trial::Difference> difference = trial.compare(program, backend_);
      if (!difference || difference->thread.has_value() != difference_.thread.has_value()) return;
      trial_ = trial;
      program_ = std::move(program);
      difference_ = std::move(*difference);
    });
  }

  ir::Program without(ir::OpId id) const {
    ir::Program program = program_;
    ir::Kernel& kernel = program.kernels[0];
    ir::walkRegions(kernel, kernel.body, [&](ir::Region& region) { std::erase(region.ops, id); });
    if (std::vector<Diagnostic> flaws = ir::verify(program); !flaws.empty()) throw Error(Failure::BadInput, flaws);
    transform::eliminateDeadCode(kernel);
    return program;
  }

  const std::shared_ptr<Backend>& backend_;
  Trial trial_;
  ir::Program program_;
  Trial::Difference difference_;
};

class Suite {
 public:
  Suite(const std::shared_ptr<Backend>& backend, uint64_t seed)
      : backend_(backend), target_(backend->capabilities()), inputs_(makeInputs(seed)) {}

  Conformance run(const std::vector<ConformanceCase>& cases) {
    std::vector<ConformanceCase> batch;
    for (const ConformanceCase& test : cases) {
      const bool canRun = isWithinCapabilities(test);
      (canRun ? result_.checked : result_.skipped).emplace(ir::nameOf(test.op));
      if (!canRun) continue;
      if (test.runsAlone) {
        explore({&test, 1});
        continue;
      }
      batch.push_back(test);
      if (batch.size() == kCasesPerKernel) explore(std::exchange(batch, {}));
    }
    explore(batch);
    std::erase_if(result_.skipped, [&](const std::string& op) { return result_.checked.contains(op); });
    return std::move(result_);
  }

 private:
  bool isWithinCapabilities(const ConformanceCase& test) const {
    ir::Program program = Trial{{&test, 1}, inputs_}.write();
    fitTo(target_, program.kernels[0]);
    return findGaps(program, program.kernels[0], target_).empty();
  }

  /// Whether there is a difference. Each op's first is recorded, with as few other cases as it needs.
  bool explore(std::span<const ConformanceCase> cases) {
    if (cases.empty()) return false;
    const Trial trial{cases, inputs_};
    const std::optional<Trial::Difference> difference = trial.compare(trial.write(), backend_);
    if (!difference) return false;
    if (cases.size() > 1) {
      const bool inFirstHalf = explore(cases.first(cases.size() / 2));
      if (explore(cases.subspan(cases.size() / 2)) || inFirstHalf) return true;
    }
    if (std::ranges::count(result_.mismatches, ir::nameOf(cases[0].op), &Conformance::Mismatch::op) == 0) {
      result_.mismatches.push_back(Shrinker(backend_, trial, *difference).shrink());
    }
    return true;
  }

  const std::shared_ptr<Backend>& backend_;
  const Capabilities target_;
  const std::vector<uint64_t> inputs_;
  Conformance result_;
};

}  // namespace

Result<Conformance> checkConformance(const std::shared_ptr<Backend>& backend, const ConformanceOptions& options) {
  return guard([&] {
    requireAvailable(backend.get());
    for (const std::string& name : options.ops) {
      if (const std::optional<ir::Opcode> op = ir::parseOpcode(name); op && !ir::has(*op, ir::Lowered)) continue;
      refuse(Failure::BadInput, "unknown_name", fmt::format("there is no op `{}`", name),
             "take its name from docs/ir.md");
    }
    std::vector<ConformanceCase> cases = conformanceCases();
    std::erase_if(cases, [&](const ConformanceCase& test) {
      return !options.ops.empty() && !options.ops.contains(ir::nameOf(test.op));
    });
    return Suite(backend, options.seed).run(cases);
  });
}

}  // namespace rewarp
