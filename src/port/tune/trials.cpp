#include "port/tune/trials.h"

#include <algorithm>
#include <cstring>
#include <iomanip>
#include <numeric>
#include <random>
#include <sstream>

#include "port/tune/verdict.h"
#include "port/verify/benchmark.h"
#include "port/verify/compare.h"
#include "port/verify/execute.h"

namespace rewarp::port {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// Scalar code may take 16 times as long as the widest vectors, and more where they hide latency.
constexpr double kPatience = 100;
constexpr Seconds kLeastPatience{2};
/// After its first launch, a pipeline is timed again if it is within this factor of the fastest so far.
constexpr double kHopeless = 3;
constexpr size_t kSemifinalists = 12;
constexpr int kSemifinalRounds = 4;
constexpr int kFewestRounds = 11;
constexpr int kMostRounds = 201;
constexpr Seconds kRaceTime{1};

std::string pack(const std::vector<Trial>& trials) {
  std::ostringstream text;
  text << std::setprecision(17);
  for (const Trial& trial : trials) {
    text << static_cast<int>(trial.results) << std::quoted(trial.fault) << trial.seconds.size() << ' ';
    for (const double seconds : trial.seconds) text << seconds << ' ';
  }
  return text.str();
}

std::vector<Trial> unpack(const std::string& packed) {
  std::vector<Trial> trials;
  std::istringstream text(packed);
  std::string fault;
  size_t count = 0;
  for (int results = 0; text >> results >> std::quoted(fault) >> count;) {
    trials.push_back({static_cast<Trial::Results>(results), fault, std::vector<double>(count)});
    for (double& seconds : trials.back().seconds) text >> seconds;
  }
  return trials;
}

/// A child's own copy of the launch. Memory that is shared with the parent gets no huge pages.
class Track {
 public:
  Track(const Workload& input, const Watchdog& watchdog) : input_(input), own_(input.clone()), watchdog_(watchdog) {}

  double time(runtime::Pipeline& pipeline) {
    watchdog_();
    return timeLaunch(pipeline, *own_, input_);
  }

  /// Shuffling keeps any one from always running after the same other.
  void runRound(std::span<runtime::Pipeline* const> pipelines, std::vector<size_t>& chosen,
                std::vector<Trial>& trials) {
    std::ranges::shuffle(chosen, random_);
    for (const size_t i : chosen) trials[i].seconds.push_back(time(*pipelines[i]));
  }

  Trial check(runtime::Pipeline& pipeline, const Workload& verified, std::optional<Seconds> patience) {
    for (size_t i = 0; i < own_->tensors.size(); ++i) {
      if (mayChange(spec(), i)) std::copy_n(input_.tensors[i].data, bytesOf(i), own_->tensors[i].data);
    }
    Trial trial;
    own_->launch.timeout = patience;
    try {
      trial.seconds = {time(pipeline)};
      trial.results = compareWith(verified);
    } catch (const Error& error) {
      if (error.failure() != Failure::KernelFault) throw;
      trial.fault = error.diagnostics().front().message;
    }
    own_->launch.timeout.reset();
    return trial;
  }

 private:
  const Spec& spec() const { return input_.binding.spec(); }
  uint64_t bytesOf(size_t tensor) const { return input_.tensors[tensor].type.bytes(); }

  Trial::Results compareWith(const Workload& verified) const {
    Trial::Results results = Trial::Results::Identical;
    for (size_t i = 0; i < own_->tensors.size(); ++i) {
      const Tensor &got = own_->tensors[i], &want = verified.tensors[i];
      if (!mayChange(spec(), i) || std::memcmp(got.data, want.data, bytesOf(i)) == 0) continue;
      if (!agree(got, want, toleranceFor(spec().verification, got.type.dtype))) return Trial::Results::Different;
      results = Trial::Results::Close;
    }
    return results;
  }

  const Workload& input_;
  const std::unique_ptr<Workload> own_;
  const Watchdog& watchdog_;
  std::mt19937 random_{static_cast<uint32_t>(input_.launch.grid.count())};
};

}  // namespace

std::vector<size_t> rank(std::span<const Trial> trials) {
  std::vector<std::pair<double, size_t>> medians;
  for (size_t i = 0; i < trials.size(); ++i) {
    if (trials[i].results != Trial::Results::None) medians.emplace_back(summarize(trials[i].seconds).median, i);
  }
  std::ranges::sort(medians);
  std::vector<size_t> order(medians.size());
  std::ranges::transform(medians, order.begin(), &std::pair<double, size_t>::second);
  return order;
}

std::vector<Trial> Trials::screen(std::span<runtime::Pipeline* const> pipelines, const Workload& verified) const {
  const auto launches = [&](const Watchdog& watchdog) {
    Track track(input_, watchdog);
    track.time(*pipelines.front());
    double fastest = track.time(*pipelines.front());
    // The launch is stopped here, before the watchdog would end all of them.
    const Seconds patience = std::min(std::max(Seconds(kPatience * fastest), kLeastPatience), 0.9 * options_.timeout);
    std::vector<Trial> trials;
    for (runtime::Pipeline* pipeline : pipelines) {
      Trial& trial = trials.emplace_back(
          track.check(*pipeline, verified, trials.empty() ? std::nullopt : std::optional(patience)));
      if (trial.seconds.empty() || trial.seconds.front() > std::max(kHopeless * fastest, fastest + 1e-3)) continue;
      trial.seconds.front() = std::min(trial.seconds.front(), track.time(*pipeline));
      fastest = std::min(fastest, trial.seconds.front());
    }
    std::vector<size_t> chosen = rank(trials);
    chosen.resize(std::min(chosen.size(), kSemifinalists));
    for (int round = 0; round < kSemifinalRounds; ++round) track.runRound(pipelines, chosen, trials);
    return pack(trials);
  };
  return unpack(execute(backend_, options_, [&] { return input_.clone(); }, launches));
}

std::vector<Trial> Trials::race(std::span<runtime::Pipeline* const> pipelines) const {
  const auto launches = [&](const Watchdog& watchdog) {
    Track track(input_, watchdog);
    for (runtime::Pipeline* pipeline : pipelines) track.time(*pipeline);
    std::vector<Trial> trials(pipelines.size());
    std::vector<size_t> all(pipelines.size());
    std::iota(all.begin(), all.end(), 0);
    const auto end = Clock::now() + kRaceTime;
    for (int round = 0; round < kFewestRounds || (round < kMostRounds && Clock::now() < end); ++round) {
      track.runRound(pipelines, all, trials);
    }
    return pack(trials);
  };
  return unpack(execute(backend_, options_, [&] { return input_.clone(); }, launches));
}

}  // namespace rewarp::port
