#pragma once

#include "backend/cpu/variant.h"
#include "ir/kernel.h"
#include "runtime/launch.h"

namespace rewarp::cpu {

/// Whether the kernel may have a grid-stride loop, and has nothing that a block shares or waits for. Such blocks are
/// best merged, so that each iteration sweeps a longer stretch of memory.
bool gainsFromMerging(const ir::Kernel& kernel);

/// The variant whose assumptions this launch meets. It merges that many blocks if the launch allows it.
Variant variantFor(const ir::Kernel& kernel, const runtime::Launch& launch, uint32_t merged);

/// All that variantFor may return for blocks of this size, with the derived parameters.
std::vector<Variant> allVariants(const ir::Kernel& kernel, Dim3 block);

/// abi::Context::streamed for this launch.
uint64_t parametersToStream(const ir::Kernel& kernel, const runtime::Launch& launch);

}  // namespace rewarp::cpu
