#include "port/tune/report.h"

namespace rewarp::port {

void TuningReport::judgeFinalists() {
  std::vector<size_t> finalists;
  std::vector<Timing> timings;
  for (size_t i = 0; i < candidates.size(); ++i) {
    if (candidates[i].status != Candidate::Status::Finalist) continue;
    finalists.push_back(i);
    timings.push_back(summarize(candidates[i].seconds));
  }
  Verdict found = judge(timings);
  found.fastest = finalists[found.fastest];
  for (size_t& index : found.tied) index = finalists[index];
  verdict = std::move(found);
}

std::string_view TuningReport::outcome() const {
  if (!verdict) return "unmeasured";
  if (verdict->beatsBaseline) return "winner";
  return verdict->fastest == 0 && verdict->tied.empty() ? "derived" : "tie";
}

std::string_view nameOf(Candidate::Status status) {
  constexpr std::string_view kNames[] = {"finalist", "eliminated", "estimated", "duplicate",
                                         "refused",  "failed",     "unverified"};
  return kNames[static_cast<size_t>(status)];
}

}  // namespace rewarp::port
