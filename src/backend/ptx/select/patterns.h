#pragma once

#include "backend/ptx/select/accesses.h"

/// The passes of `select`, in order. Each notes where it was blocked.
namespace rewarp::nvptx {

/// Neighbouring loads become one where the first was, and neighbouring stores one where the last was.
void fuseVectors(Accesses& accesses);

/// The arms of a short `if` both run, with a guard on each access.
void predicateBranches(Accesses& accesses);

/// A load from global memory that is only stored to shared memory becomes a copy, which ends at the next barrier.
void copyAsynchronously(Accesses& accesses, const Architecture& architecture);

/// A load from global memory moves ahead of the first op that waits for an earlier one.
void startLoadsEarly(Accesses& accesses);

/// Notes the vectors, guards and copies. It comes last, because a copy takes the place of a load and a store.
void reportTransfers(Accesses& accesses);

}  // namespace rewarp::nvptx
