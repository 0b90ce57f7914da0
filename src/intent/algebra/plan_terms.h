#pragma once

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "intent/plan/evaluator.h"
#include "intent/trace/terms.h"

namespace rewarp::intent {

/// The domain on which an Evaluator turns a plan into terms.
class PlanTerms {
 public:
  using Value = TermId;

  /// Where an access's elements are in a box of blocks.
  struct Placement {
    int64_t shift = 0;
    SlopeId slope = 0;
  };
  using Place = std::function<Placement(const FixedAccess&)>;

  PlanTerms(const TilePlan& plan, Terms& terms) : plan_(plan), terms_(terms) {}

  void placeBy(Place place) {
    place_ = std::move(place);
    placements_.clear();
  }

  TermId constant(ir::Type type, uint64_t bits) { return terms_.constant(type, bits); }
  TermId scalar(uint32_t parameter) { return terms_.scalar(parameter, plan_.parameters[parameter].type); }

  TermId load(const FixedAccess& access, std::span<const int64_t> indices) {
    auto known = std::ranges::find(placements_, &access, [](const auto& entry) { return entry.first; });
    if (known == placements_.end()) known = placements_.insert(known, {&access, place_(access)});
    const auto [shift, slope] = known->second;
    return terms_.element(access.tensor, plan_.parameters[access.tensor].type, access.at(indices) + shift, slope);
  }

  TermId map(ir::Opcode opcode, ir::Type, ir::Type result, TermId a, TermId b, TermId c) {
    return terms_.apply(opcode, result, a, b, c);
  }

 private:
  const TilePlan& plan_;
  Terms& terms_;
  Place place_;
  std::vector<std::pair<const FixedAccess*, Placement>> placements_;
};

}  // namespace rewarp::intent
