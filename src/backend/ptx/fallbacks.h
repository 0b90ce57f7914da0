#pragma once

#include "backend/ptx/select/selection.h"

/// What an architecture has no instruction for, in ops that it has.
namespace rewarp::nvptx {

/// An atomic of a missing width retries a compare-and-swap, and one on local memory is a load and a store.
void expandMissingAtomics(ir::Kernel& kernel, const Architecture& architecture);

/// `match_any` takes a vote for each distinct value.
void expandMatches(ir::Kernel& kernel);

/// PTX has 16 named barriers, and the IR 64. Those beyond 16 get the numbers that the kernel leaves free. Throws an
/// Unsupported Error if there are too few.
void renumberBarriers(const ir::Program& program, ir::Kernel& kernel, const Architecture& architecture,
                      std::optional<Dim3> block);

/// The blocks of the first kernel meet at a new global counter. They stop waiting once `log`, if there is one, holds a
/// failure, because a failed block never arrives. Returns whether there was any barrier.
bool expandGridBarriers(ir::Program& program, ir::Value log);

}  // namespace rewarp::nvptx
