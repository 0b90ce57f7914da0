#pragma once

#include "backend/cpu/codegen/lanes.h"
#include "backend/cpu/lower/records.h"

namespace rewarp::cpu {

/// Loads or stores all the fields at once, for a full gang.
void emitRecordAccess(Lanes& lanes, const RecordAccess& record);

}  // namespace rewarp::cpu
