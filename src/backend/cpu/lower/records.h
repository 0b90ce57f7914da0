#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "analysis/provenance.h"
#include "backend/cpu/lower/gang.h"

namespace rewarp::cpu {

/// Loads, or stores, of the fields of one record for each lane, where the lanes' records are adjacent: an array of
/// float4, say. They can be done together as whole vectors and shuffles. Stores cover every field.
struct RecordAccess {
  struct Field {
    ir::OpId op;
    uint32_t position;  ///< In elements, from the lowest field.
  };

  std::vector<Field> fields;  ///< In program order. Loads can all happen at the first, and stores at the last.
  uint32_t length = 0;        ///< Of a record, in elements.
};

using RecordAccesses = std::unordered_map<ir::OpId, std::shared_ptr<const RecordAccess>>;

RecordAccesses findRecordAccesses(const ir::Kernel& kernel, const ir::Region& body, const Shapes& shapes,
                                  const analysis::Provenance& provenance, bool hugeBuffers);

}  // namespace rewarp::cpu
