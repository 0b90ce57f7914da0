#include "port/verify/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

namespace rewarp::port {
namespace {

template <typename Measure>
double greatest(const std::vector<CaseResult>& cases, const Measure& measure) {
  double result = 0;
  for (const CaseResult& launch : cases) {
    for (const OutputCheck& output : launch.outputs) result = std::max<double>(result, std::invoke(measure, output));
  }
  return result;
}

template <typename Enum>
std::string_view pick(Enum value, std::initializer_list<std::string_view> names) {
  return names.begin()[static_cast<size_t>(value)];
}

}  // namespace

std::string CaseResult::describeSize() const {
  std::string text;
  for (const auto& [name, value] : symbols) text += fmt::format("{}{} = {}", text.empty() ? "" : ", ", name, value);
  return text.empty() ? "the spec's size" : text;
}

std::string_view VerificationReport::level() const {
  if (!passed) return "unverified";
  if (comparedWithInterpreter && greatest(cases, &OutputCheck::compared) == 0) return "compiles_only";
  return ranOnNpu ? "runs_on_npu" : "golden";
}

double VerificationReport::maxAbsDiff() const { return greatest(cases, &OutputCheck::maxAbsDiff); }
double VerificationReport::maxRelDiff() const { return greatest(cases, &OutputCheck::maxRelDiff); }

Tolerance VerificationReport::tolerance() const {
  return {greatest(cases, [](const OutputCheck& output) { return output.tolerance.atol; }),
          greatest(cases, [](const OutputCheck& output) { return output.tolerance.rtol; })};
}

std::string_view nameOf(Method method) { return pick(method, {"elementwise", "multiset", "spread", "none"}); }
std::string_view nameOf(interpreter::OrderDependence order) { return pick(order, {"none", "rounding", "arbitrary"}); }
std::string_view nameOf(CaseResult::Kind kind) { return pick(kind, {"user", "reduced", "edge"}); }

std::string_view nameOf(CaseResult::Status status) {
  return pick(status, {"passed", "failed", "interpreted", "precondition", "skipped"});
}

}  // namespace rewarp::port
