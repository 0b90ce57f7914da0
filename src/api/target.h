#pragma once

#include <vector>

#include "ir/program.h"
#include "rewarp/capabilities.h"

namespace rewarp::api {

/// An error for each kind of thing in the kernel that `target` lacks, where it first occurs. The label names the thing.
std::vector<Diagnostic> findGaps(const ir::Program& program, const ir::Kernel& kernel, const Capabilities& target);

/// Rewrites the ops that `target` lacks, where there is a way.
void fitTo(const Capabilities& target, ir::Kernel& kernel);

uint64_t staticSharedBytes(const ir::Kernel& kernel);

/// How far the op's result may be from the interpreter's.
uint32_t ulpsOf(ir::Opcode opcode, const Capabilities& target);

}  // namespace rewarp::api
