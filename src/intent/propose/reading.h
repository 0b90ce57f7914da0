#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "intent/algebra/algebra.h"
#include "intent/plan/plan.h"

namespace rewarp::intent {

/// A guess at the expression for one element of an output: a plan whose only axes are those that it folds. A load's
/// offset is the position of its anchor, the element that it reads where those axes are 0.
struct Reading {
  TilePlan plan;
  NodeId root = 0;
  std::vector<TermId> anchors;

  NodeId load(const Terms& terms, TermId anchor, std::map<AxisId, Size> strides = {}) {
    anchors.push_back(anchor);
    return plan.load({terms[anchor].parameter(), static_cast<int64_t>(anchors.size() - 1), std::move(strides)});
  }
};

/// A reading, and how to find its anchors in the term of another element.
struct Proposal {
  Reading reading;
  std::function<std::optional<std::vector<TermId>>(TermId)> anchorsIn;
  bool mayBeCausal = false;
};

/// The distance between neighbours, if these elements of one tensor are evenly spaced.
std::optional<int64_t> strideOf(const Terms& terms, std::span<const TermId> elements);

/// Adds a term to a reading op for op, except that like terms of a sum or an extremum become a fold.
std::optional<NodeId> transcribe(Algebra& algebra, TermId id, Reading& reading);

}  // namespace rewarp::intent
