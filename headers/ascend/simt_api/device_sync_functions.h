#pragma once

#include "device_types.h"

// Here and in the warp ops, `line` is the model's own: it tells one call from another.
inline void asc_syncthreads(int line = __builtin_LINE()) {
  ascend_model::simt::suspend(ascend_model::simt::Status::AtBarrier, line);
}

// One thread runs at a time, so every access is in order already.
inline void asc_threadfence() {}
inline void asc_threadfence_block() {}
