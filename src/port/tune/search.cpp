#include "port/tune/search.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <map>
#include <thread>

#include "port/tune/trials.h"
#include "runtime/cache.h"
#include "support/hash.h"

namespace rewarp::port {
namespace {

using Status = Candidate::Status;

/// Beside the derived parameters.
constexpr size_t kFinalists = 4;
/// Each runs a compiler.
constexpr unsigned kMostJobs = 8;

/// An artifact's own hash is of what was asked for.
std::string hashOfCode(const runtime::Artifact& artifact) {
  if (artifact.path.empty()) return artifact.hash;
  const auto entry = runtime::Cache().find(std::filesystem::path(artifact.path).filename().string());
  return entry ? hashOf(entry->contents) : artifact.hash;
}

class Searcher {
 public:
  Searcher(const Binding& binding, const runtime::Backend& backend, const VerifyOptions& options,
           const Verification& baseline)
      : binding_(binding),
        backend_(backend),
        options_(options),
        baseline_(baseline),
        input_(Workload::ofSpec(binding, options.data)) {
    const std::optional<runtime::Substitution>& substitution = baseline.report.artifact.substitution;
    const bool isReplaced = substitution && !substitution->replacement.empty();
    options_.compile.substitute = isReplaced ? runtime::Substitute::Always : runtime::Substitute::Never;
    options_.print = [](std::string_view) {};
  }

  Search run(Space space) {
    found_.tunables = pipelineFor({})->tunables(input_->launch);
    for (runtime::Parameters& point : pointsOf(found_.tunables, space)) {
      candidates_.push_back({.parameters = std::move(point)});
    }
    options_.progress(fmt::format("compiling {} candidates", candidates_.size()));
    generate();
    const std::vector<size_t> finalists = screen(distinct());
    const std::vector<Trial> trials = trials_.race(pipelinesOf(finalists));
    for (size_t i = 0; i < finalists.size(); ++i) {
      candidates_[finalists[i]].status = Status::Finalist;
      candidates_[finalists[i]].seconds = trials[i].seconds;
    }
    const std::optional<Verdict>& verdict = found_.report.verdict;
    do {
      found_.report.judgeFinalists();
    } while (verdict->beatsBaseline && !verifyWhole(verdict->fastest, options_.edgeCases));
    return std::move(found_);
  }

 private:
  std::unique_ptr<runtime::Pipeline> pipelineFor(const runtime::Parameters& parameters) const {
    runtime::CompileOptions compile = options_.compile;
    compile.parameters = parameters;
    return backend_.createPipeline(binding_.sharedProgram(), binding_.kernelIndex(), compile);
  }

  std::vector<runtime::Pipeline*> pipelinesOf(const std::vector<size_t>& indices) const {
    std::vector<runtime::Pipeline*> chosen(indices.size());
    std::ranges::transform(indices, chosen.begin(), [&](size_t i) { return pipelines_[i].get(); });
    return chosen;
  }

  /// Leaves null the pipeline of a candidate that cannot be generated.
  void generate() {
    pipelines_.resize(candidates_.size());
    std::atomic<size_t> next = 0;
    const auto work = [&] {
      for (size_t i = next++; i < candidates_.size(); i = next++) {
        try {
          std::unique_ptr<runtime::Pipeline> pipeline = pipelineFor(candidates_[i].parameters);
          candidates_[i].artifactHash = hashOfCode(pipeline->prepare(input_->launch));
          pipelines_[i] = std::move(pipeline);
        } catch (const Error& error) {
          if (i == 0) throw;
          candidates_[i].detail = error.what();
        }
      }
    };
    std::vector<std::future<void>> jobs(std::clamp(std::thread::hardware_concurrency(), 1U, kMostJobs));
    for (std::future<void>& job : jobs) job = std::async(std::launch::async, work);
    for (std::future<void>& job : jobs) job.get();
  }

  /// Requests that a kernel's loops cannot honour all lead to the same code.
  std::vector<size_t> distinct() {
    std::map<std::pair<std::string, runtime::Parameters>, size_t> seen;
    std::vector<size_t> indices;
    for (size_t i = 0; i < candidates_.size(); ++i) {
      Candidate& candidate = candidates_[i];
      if (!pipelines_[i]) {
        reject(i, Status::Refused, candidate.detail);
        continue;
      }
      runtime::Parameters outsideCode = candidate.parameters;
      for (const runtime::Tunable& tunable : found_.tunables) {
        if (tunable.variesByLoop) outsideCode.erase(tunable.name);
      }
      const auto [first, isNew] = seen.try_emplace({candidate.artifactHash, outsideCode}, i);
      if (isNew) {
        indices.push_back(i);
      } else {
        candidate.status = Status::Duplicate;
        candidate.detail = fmt::format("the same code as candidate {}", first->second);
      }
    }
    return indices;
  }

  /// Returns the finalists, the derived parameters first.
  std::vector<size_t> screen(const std::vector<size_t>& indices) {
    const std::vector<Trial> trials = trials_.screen(pipelinesOf(indices), *baseline_.results);
    for (size_t i = 0; i < indices.size(); ++i) {
      Candidate& candidate = candidates_[indices[i]];
      candidate.status = Status::Eliminated;
      candidate.seconds = trials[i].seconds;
      switch (trials[i].results) {
        case Trial::Results::Identical: candidate.detail = "its results are the verified ones, bit for bit"; break;
        case Trial::Results::Close:
          candidate.detail = "its results are within the tolerance of the verified ones";
          break;
        case Trial::Results::Different: verifyWhole(indices[i], false); break;
        case Trial::Results::None: reject(indices[i], Status::Failed, trials[i].fault); break;
      }
    }
    if (candidates_.front().status == Status::Failed) {
      throw Error(Failure::KernelFault, Diagnostic{.code = "result_mismatch",
                                                   .message = "the derived parameters passed once, and then failed: " +
                                                              candidates_.front().detail,
                                                   .suggestedFix = "look for a race with --backend reference"});
    }
    std::vector<size_t> finalists{0};
    for (const size_t i : rank(trials)) {
      if (i != 0 && finalists.size() <= kFinalists && candidates_[indices[i]].status != Status::Failed) {
        finalists.push_back(indices[i]);
      }
    }
    return finalists;
  }

  bool verifyWhole(size_t index, bool edgeCases) {
    VerifyOptions options = options_;
    options.compile.parameters = candidates_[index].parameters;
    options.edgeCases = edgeCases;
    const VerificationReport report = verify(binding_, backend_, options).report;
    if (report.passed) {
      candidates_[index].detail =
          fmt::format("verified against the interpreter{}", edgeCases ? ", at edge sizes too" : "");
    } else {
      reject(index, Status::Failed,
             std::ranges::find(report.diagnostics, Severity::Error, &Diagnostic::severity)->message);
    }
    return report.passed;
  }

  void reject(size_t index, Status status, const std::string& reason) {
    Candidate& candidate = candidates_[index];
    found_.warnings.push_back({.severity = Severity::Warning,
                               .code = "candidate_failed",
                               .message = fmt::format("the candidate with {} is left out: {}",
                                                      runtime::describe(candidate.parameters), reason)});
    candidate.status = status;
    candidate.detail = reason;
  }

  const Binding& binding_;
  const runtime::Backend& backend_;
  VerifyOptions options_;
  const Verification& baseline_;
  const std::unique_ptr<Workload> input_;
  const Trials trials_{backend_, options_, *input_};
  Search found_;
  std::vector<Candidate>& candidates_ = found_.report.candidates;
  std::vector<std::unique_ptr<runtime::Pipeline>> pipelines_;
};

}  // namespace

Search search(const Binding& binding, const runtime::Backend& backend, const VerifyOptions& options,
              const Verification& baseline, Space space) {
  return Searcher(binding, backend, options, baseline).run(space);
}

}  // namespace rewarp::port
