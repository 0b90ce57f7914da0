#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "intent/algebra/walker.h"

namespace rewarp::intent {

enum class Grouping : uint8_t {
  ByTensor,
  /// The left factors of products of two elements, the right ones, and the rest. This parts queries, keys and values
  /// that are packed in one tensor.
  ByFactor,
};

/// What a term is made of.
struct Footprint {
  using Group = uint32_t;

  Footprint(const Terms& terms, Walker& walker, TermId root, Grouping grouping);

  std::map<Group, std::vector<TermId>> elements;  ///< In increasing order.
  /// In a row operator, the element's own input: the others are under folds.
  std::map<Group, TermId> nearest;
  std::vector<TermId> uniforms{kNoTerm};  ///< Candidates for a scale or an epsilon. The first is none.
  bool hasRoot = false;
};

}  // namespace rewarp::intent
