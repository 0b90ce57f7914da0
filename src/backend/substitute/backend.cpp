#include "backend/substitute/backend.h"

#include <atomic>
#include <mutex>
#include <utility>

#include "backend/cpu/tuning.h"
#include "backend/substitute/ledger.h"
#include "intent/plan/guard.h"

namespace rewarp::substitute {
namespace {

using runtime::Launch;
using runtime::Seconds;
using runtime::Substitute;
using Clock = std::chrono::steady_clock;

/// A launch of fewer threads is not even timed.
constexpr uint64_t kFewestThreads = 1024;
/// For a caller who wants a verdict at the first launch.
constexpr Seconds kRequestedBudget{4};

class SubstitutingPipeline final : public runtime::Pipeline {
 public:
  SubstitutingPipeline(const runtime::Backend& backend, std::shared_ptr<const ir::Program> program, size_t kernel,
                       const runtime::CompileOptions& options)
      : general_(backend.createPipeline(program, kernel, options)),
        program_(std::move(program)),
        subject_{*program_, program_->kernels[kernel], backend},
        given_(options.parameters),
        mode_(options.substitute),
        neverBecause_(whyNeverReplaced(subject_.kernel)),
        mayContract_(mayContract(subject_.kernel)),
        theorems_(*program_, subject_.kernel) {}

  runtime::Artifact prepare(const Launch& launch) override {
    if (isPassedOn(launch)) return withReport(general_->prepare(launch), passedOnReport());
    const Choice choice = choose(launch);
    return withReport(pipelineOf(choice).prepare(launch), choice.verdict->report);
  }

  void run(const Launch& launch) override {
    if (isPassedOn(launch)) return general_->run(launch);
    const Choice choice = choose(launch);
    const Clock::time_point start = Clock::now();
    pipelineOf(choice).run(launch);
    const Seconds time = Clock::now() - start;
    const std::scoped_lock lock(mutex_);
    ledger_.addLaunch(*choice.account, time);
  }

  std::vector<runtime::Tunable> tunables(const Launch& launch) override {
    return isPassedOn(launch) ? general_->tunables(launch) : pipelineOf(choose(launch)).tunables(launch);
  }

  std::optional<runtime::Substitution> substitution() const override {
    const std::scoped_lock lock(mutex_);
    if (!neverBecause_.empty() || wasPassedOn_) return passedOnReport();
    return latest_ ? latest_->report : runtime::Substitution{.reason = "it has not been launched"};
  }

 private:
  struct Choice {
    std::shared_ptr<Account> account;
    std::shared_ptr<const Verdict> verdict;
  };

  static runtime::Artifact withReport(runtime::Artifact artifact, runtime::Substitution report) {
    artifact.substitution = std::move(report);
    return artifact;
  }

  runtime::Tuned tuned() const { return cpu::tunedFor(*program_, &subject_.kernel - program_->kernels.data()); }

  runtime::Pipeline& pipelineOf(const Choice& choice) const {
    return choice.verdict->replacement ? *choice.verdict->replacement : *general_;
  }

  runtime::Substitution passedOnReport() const {
    return {.reason = std::string(neverBecause_.empty() ? "the launch is too small to repay a proof" : neverBecause_)};
  }

  bool isPassedOn(const Launch& launch) {
    if (!neverBecause_.empty()) return true;
    const bool isSmall = mode_ != Substitute::Always && launch.grid.count() * launch.block.count() < kFewestThreads;
    wasPassedOn_.store(isSmall, std::memory_order_relaxed);
    return isSmall;
  }

  /// Judging happens without the lock. Meanwhile, other threads run that shape in the kernel's own code.
  Choice choose(const Launch& launch) {
    runtime::validateLaunch(*program_, subject_.kernel, launch);
    std::vector<uint64_t> key = keyOf(subject_.kernel, launch);
    std::unique_lock lock(mutex_);
    std::shared_ptr<Account> account = ledger_.accountFor(std::move(key));
    if (const std::optional<Allowance> allowance = allowanceFor(*account, launch)) {
      lock.unlock();
      const Clock::time_point start = Clock::now();
      Subject subject = subject_;
      subject.parameters = given_ ? *given_ : tuned().find(launch.block);
      auto verdict = std::make_shared<const Verdict>(judge(subject, theorems_, *general_, launch, *allowance));
      lock.lock();
      if (!verdict->replacement) ledger_.addWaste(Clock::now() - start);
      account->verdict = std::move(verdict);
    }
    latest_ = account->verdict ? guarded(account->verdict, launch) : waiting_;
    return {std::move(account), latest_};
  }

  std::optional<Allowance> allowanceFor(Account& account, const Launch& launch) {
    if (mode_ == Substitute::WhenItPays) {
      return ledger_.allowanceFor(account, [&] {
        return mayContract_ ? estimateWork(subject_.kernel, shapeOf(subject_.kernel, launch)) : Work{};
      });
    }
    if (!std::exchange(account.isNew, false)) return std::nullopt;
    return Allowance{.proof = kRequestedBudget, .needsSpeed = mode_ != Substitute::Always};
  }

  std::shared_ptr<const Verdict> guarded(const std::shared_ptr<const Verdict>& verdict, const Launch& launch) const {
    if (!verdict->replacement) return verdict;
    const intent::Theorem& theorem = *verdict->theorem;
    const std::optional<std::string> fault = whyNot(theorem.guard, theorem.plan, shapeOf(subject_.kernel, launch));
    if (!fault) return verdict;
    const runtime::Substitution& proved = verdict->report;
    return std::make_shared<const Verdict>(
        Verdict{{"", "the proof's guard fails: it " + *fault, proved.expression, proved.proof}});
  }

  const std::unique_ptr<runtime::Pipeline> general_;
  const std::shared_ptr<const ir::Program> program_;
  const Subject subject_;
  const std::optional<runtime::Parameters> given_;
  const Substitute mode_;
  const std::string_view neverBecause_;
  const bool mayContract_;
  const std::shared_ptr<const Verdict> waiting_ = std::make_shared<const Verdict>(
      Verdict{{.reason = "its launches have not yet taken long enough to repay a proof"}});
  Theorems theorems_;
  std::atomic<bool> wasPassedOn_ = false;

  mutable std::mutex mutex_;
  Ledger ledger_;
  std::shared_ptr<const Verdict> latest_;
};

class SubstitutingBackend final : public runtime::Backend {
 public:
  explicit SubstitutingBackend(std::unique_ptr<runtime::Backend> cpu) : cpu_(std::move(cpu)) {}

  std::string_view name() const override { return cpu_->name(); }
  runtime::DeviceStatus status() const override { return cpu_->status(); }

  std::unique_ptr<runtime::Pipeline> createPipeline(std::shared_ptr<const ir::Program> program, size_t kernel,
                                                    const runtime::CompileOptions& options) const override {
    if (options.substitute == Substitute::Never) return cpu_->createPipeline(std::move(program), kernel, options);
    return std::make_unique<SubstitutingPipeline>(*cpu_, std::move(program), kernel, options);
  }

 private:
  const std::unique_ptr<runtime::Backend> cpu_;
};

}  // namespace

std::unique_ptr<runtime::Backend> wrap(std::unique_ptr<runtime::Backend> cpu) {
  return std::make_unique<SubstitutingBackend>(std::move(cpu));
}

}  // namespace rewarp::substitute
