#include "plan/chain.h"

#include <fmt/core.h>

#include <algorithm>

#include "api/problems.h"
#include "api/program.h"
#include "api/router.h"
#include "api/snapshot.h"

namespace rewarp::plan {
namespace {

using namespace api;

[[noreturn]] void badPlan(std::string message, std::string fix) {
  refuse(Failure::BadInput, "bad_plan", std::move(message), std::move(fix));
}

bool holds(Bytes whole, Bytes part) {
  return whole.data() <= part.data() && part.data() + part.size() <= whole.data() + whole.size();
}

}  // namespace

Chain::Chain(std::vector<Step> steps, std::vector<Argument> results)
    : steps(std::move(steps)), results(std::move(results)) {
  for (size_t i = 0; i < this->steps.size(); ++i) addStep(i);
  checkResidents();
  for (size_t i = 0; i < this->results.size(); ++i) writers.push_back(findWriter(i));
}

void Chain::addStep(size_t index) {
  auto& [pipeline, arguments, policy] = steps[index];
  if (policy.label.empty()) policy.label = fmt::format("step {}", index);
  take(pipeline.check(arguments, policy));
  Pipeline::State& state = pipeline.state();
  const CheckedCall& call = calls.emplace_back(checkAnywhere(state, arguments, policy));
  policy.block = call.block;
  if (call.grid.count() != 0) policy.grid = call.grid;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (!call.slots[i].array.empty()) arrays.push_back({index, i});
  }
  if (!opaqueStep && followsPointers(irOf(state.program).kernels[0])) opaqueStep = index;
}

void Chain::checkResidents() const {
  for (const Use a : arrays) {
    const Slot& resident = calls[a.step].slots[a.parameter];
    if (!resident.resident) continue;
    for (const Use b : arrays) {
      const Slot& other = calls[b.step].slots[b.parameter];
      if (!(resident.isWritten || other.isWritten) || !resident.overlaps(other) || resident.isSameResident(other))
        continue;
      badPlan(fmt::format("{} overlaps {}, which is Resident", nameOf(b), nameOf(a)),
              "pass the same Resident for both");
    }
  }
}

std::optional<Chain::Use> Chain::findWriter(size_t result) const {
  const Array* array = arrayOf(results[result]);
  if (array == nullptr) badPlan(fmt::format("result {} is a scalar", result), "ask for arrays");
  if (array->bytes.empty()) return std::nullopt;
  if (std::ranges::any_of(arrays, [&](Use use) { return holds(bytesOf(use), array->bytes); })) {
    for (auto use = arrays.rbegin(); use != arrays.rend(); ++use) {
      if (parameterOf(*use).isWritten && overlap(bytesOf(*use), array->bytes)) return *use;
    }
  }
  badPlan(fmt::format("result {} is not an array that a step writes, nor a part of one", result),
          "ask for the array that the step is given");
}

std::string Chain::nameOf(Use use) const { return fmt::format("`{}` of step {}", parameterOf(use).name, use.step); }

bool Chain::isNeeded(Bytes bytes, size_t next) const {
  const auto isResult = [&](const Argument& result) { return overlap(arrayOf(result)->bytes, bytes); };
  const auto needs = [&](Use use) {
    const bool isKept = std::holds_alternative<Resident>(argumentOf(use).content);
    return (isKept || (use.step >= next && parameterOf(use).isRead)) && overlap(bytesOf(use), bytes);
  };
  return opaqueStep || std::ranges::any_of(results, isResult) || std::ranges::any_of(arrays, needs);
}

}  // namespace rewarp::plan
