#include "port/tune/verdict.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace rewarp::port {
namespace {

/// For normal samples, a median's standard error is 1.253 sigma / sqrt(n), and the interquartile range 1.349 sigma.
constexpr double kErrorPerRange = 1.253 / 1.349;
constexpr size_t kFewestSamples = 3;
constexpr double kErrorsApart = 3;
/// Where code and data lie in memory moves a time by about this share, and repeating it in one process shows nothing.
constexpr double kLeastGain = 0.02;

double quantile(const std::vector<double>& sorted, double share) {
  const double place = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<size_t>(place);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)], place - static_cast<double>(below));
}

double margin(Timing a, Timing b) {
  return std::max(kErrorsApart * std::hypot(a.error, b.error), kLeastGain * b.median);
}

}  // namespace

Timing summarize(std::vector<double> seconds) {
  std::ranges::sort(seconds);
  const double median = quantile(seconds, 0.5);
  if (seconds.size() < kFewestSamples) return {median, std::numeric_limits<double>::infinity()};
  return {median, kErrorPerRange * (quantile(seconds, 0.75) - quantile(seconds, 0.25)) / std::sqrt(seconds.size())};
}

bool isClearlyFaster(Timing a, Timing b) { return b.median - a.median > margin(a, b); }

Verdict judge(std::span<const Timing> timings) {
  const auto fastest = std::ranges::min_element(timings, {}, &Timing::median);
  Verdict verdict{.fastest = static_cast<size_t>(fastest - timings.begin()),
                  .beatsBaseline = isClearlyFaster(*fastest, timings.front()),
                  .noise = margin(*fastest, timings.front()) / timings.front().median};
  for (size_t i = 0; i < timings.size(); ++i) {
    if (i != verdict.fastest && !isClearlyFaster(*fastest, timings[i])) verdict.tied.push_back(i);
  }
  return verdict;
}

}  // namespace rewarp::port
