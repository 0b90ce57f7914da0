#pragma once

#include "backend/cpu/variant.h"
#include "ir/kernel.h"
#include "runtime/launch.h"

namespace rewarp::cpu {

/// The variant whose assumptions this launch meets.
Variant variantFor(const ir::Kernel& kernel, const runtime::Launch& launch);

/// abi::Context::streamed for this launch.
uint64_t parametersToStream(const ir::Kernel& kernel, const runtime::Launch& launch);

}  // namespace rewarp::cpu
