#pragma once

#include <cstdint>

#include "backend/ascendc/model/chip/core.h"
#include "backend/ascendc/model/chip/memory.h"

/// How the cores of a launch share global memory: who has used which bytes, and what each scalar unit has cached.
namespace ascend_model::sharing {

void startLaunch(void* stream);
/// After this, all that the cores have done is over, though their caches stay as they are.
void meet();

/// Checks and records the current instruction's access to `bytes` at `offset` of the view. Atomic writes commute.
Allocation& touch(Core& core, const Global& view, int64_t offset, int64_t bytes, Access access, bool isAtomic = false);

void flush(const Core& core, uintptr_t address, bool isEntire);

}  // namespace ascend_model::sharing
