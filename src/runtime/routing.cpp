#include "runtime/routing.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>
#include <vector>

#include "runtime/cache.h"
#include "support/diagnostic.h"
#include "support/hash.h"
#include "support/installation.h"

namespace rewarp::runtime {
namespace {

struct Timing {
  double seconds = 0;
  bool isNew = false;
};

Timing recallOrMeasure(const Candidate& candidate, std::string_view kernel, uint64_t bytes, const Cache& cache) {
  Hasher key;
  key.add(installation::version()).add(kernel).add(candidate.name).add(candidate.device);
  const std::string name = key.add(std::to_string(sizeClassOf(bytes))).digest() + ".time";
  Timing timing;
  if (const auto entry = cache.find(name); entry && entry->contents.size() == sizeof timing.seconds) {
    std::memcpy(&timing.seconds, entry->contents.data(), sizeof timing.seconds);
    return timing;
  }
  timing = {candidate.measure().count(), true};
  cache.store(name, {reinterpret_cast<const char*>(&timing.seconds), sizeof timing.seconds});
  return timing;
}

class Router {
 public:
  explicit Router(std::span<const Candidate> candidates) : candidates_(candidates) {
    for (size_t i = 0; i < candidates.size(); ++i) {
      if (!candidates[i].obstacle.empty()) {
        ruleOut(i, candidates[i].obstacle);
      } else if (candidates[i].name == kInterpreter) {
        interpreter_ = i;
      } else {
        able_.push_back(i);
      }
    }
  }

  Route choose(std::string_view kernel, uint64_t bytes) {
    if (able_.size() == 1) return route(able_[0], "the only back end that can run it, the interpreter aside");
    if (std::ranges::any_of(able_, [&](size_t i) { return !candidates_[i].measure; })) {
      return route(able_[0], "the first back end that can run it; the call cannot be repeated to time it");
    }
    if (const std::optional<Route> fastest = able_.empty() ? std::nullopt : race(kernel, bytes)) return *fastest;
    if (interpreter_) return route(*interpreter_, "only the interpreter can run it");
    throw Error(Failure::Unsupported,
                Diagnostic{.code = "backend_unavailable", .message = "no back end can run this call" + obstacles_});
  }

 private:
  void ruleOut(size_t i, std::string_view obstacle) {
    obstacles_ += fmt::format("; not {}: {}", candidates_[i].name, obstacle);
  }

  Route route(size_t i, const std::string& reason) const { return {i, reason + obstacles_}; }

  std::optional<Route> race(std::string_view kernel, uint64_t bytes) {
    const Cache cache;
    std::optional<std::pair<double, size_t>> best;
    std::vector<std::string> times;
    for (const size_t i : able_) {
      try {
        const Timing timing = recallOrMeasure(candidates_[i], kernel, bytes, cache);
        if (!best || timing.seconds < best->first) best = {timing.seconds, i};
        times.push_back(fmt::format("{} {:.3g} ms measured {}", candidates_[i].name, timing.seconds * 1e3,
                                    timing.isNew ? "now" : "earlier"));
      } catch (const Error& error) {
        if (error.failure() != Failure::Unsupported) throw;
        ruleOut(i, error.what());
      }
    }
    if (!best) return std::nullopt;
    return route(best->second, fmt::format("the fastest for inputs of this size ({})", fmt::join(times, ", ")));
  }

  std::span<const Candidate> candidates_;
  std::vector<size_t> able_;
  std::optional<size_t> interpreter_;
  std::string obstacles_;
};

}  // namespace

uint32_t sizeClassOf(uint64_t bytes) { return std::bit_width(bytes); }

Route chooseRoute(std::span<const Candidate> candidates, std::string_view kernel, uint64_t bytes) {
  return Router(candidates).choose(kernel, bytes);
}

Seconds timeOf(const std::function<void()>& run) {
  const auto start = std::chrono::steady_clock::now();
  run();
  return std::chrono::steady_clock::now() - start;
}

Seconds bestOfRuns(const std::function<Seconds()>& timeOneRun) {
  timeOneRun();
  return std::min({timeOneRun(), timeOneRun(), timeOneRun()});
}

std::string obstacleTo(std::exception_ptr& first, const std::function<void()>& attempt) {
  try {
    attempt();
    return {};
  } catch (const Error& error) {
    if (error.failure() != Failure::Unsupported) throw;
    if (!first) first = std::current_exception();
    return error.what();
  }
}

}  // namespace rewarp::runtime
