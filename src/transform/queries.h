#pragma once

#include <span>
#include <vector>

#include "analysis/provenance.h"
#include "ir/builder.h"
#include "ir/kernel.h"
#include "ir/memory.h"
#include "ir/rewrite.h"

/// What several passes ask of a kernel, and the small edits that they share.
namespace rewarp::transform {

/// Whether the two are one value, or equal constants.
bool same(const ir::Kernel& kernel, ir::Value a, ir::Value b);

/// A pure op that is quick enough to run where it may not be needed.
bool isCheap(const ir::Kernel& kernel, const ir::Op& op);

/// A pure op whose result depends on where a back end puts variables, so that `ir::evaluate` cannot give it.
bool dependsOnLayout(const ir::Op& op);

/// Whether a plain load from `address` may give another value after `op`, leaving aside the ops nested in it.
/// A store changes its whole object, because the other lanes of the warp store at other offsets in step with it.
bool mayChange(const analysis::Provenance& provenance, const ir::Op& op, ir::Value address);

/// A leaf that differs from thread to thread, and so belongs to the `threads` construct around it.
bool isPerThread(const ir::Kernel& kernel, const ir::Op& op);

/// The `x` of a value that is `not x`.
ir::Value negated(const ir::Kernel& kernel, ir::Value condition);
ir::Value negate(ir::Builder& out, ir::Value condition);

/// Replaces the operands of `op` alone. A replacement must have none of its own.
void replaceOperands(ir::Op& op, const ir::ValueMap& replacements);

/// The jumps within `regions` that have this opcode and target. An `exit` has no target. No jump leaves `threads`.
std::vector<ir::OpId> findJumps(const ir::Kernel& kernel, std::span<const ir::Region> regions, ir::Opcode opcode,
                                ir::OpId target);
std::vector<ir::OpId> breaksOf(const ir::Kernel& kernel, ir::OpId construct);
std::vector<ir::OpId> continuesOf(const ir::Kernel& kernel, ir::OpId loop);

/// Whether a thread that enters this arm of an `if` may go on after it.
bool armEnds(const ir::Kernel& kernel, ir::OpId id, size_t arm);

/// Whether this arm of an `if` does nothing but end, with no results.
bool isEmptyArm(const ir::Kernel& kernel, ir::OpId id, size_t arm);

/// A guard is `if (c) { ...; jump }`: no thread that enters it goes on after it, and it has no else.
bool isGuard(const ir::Kernel& kernel, ir::OpId id);
void appendGuard(ir::Builder& out, ir::Value condition, std::vector<ir::OpId> ops);

}  // namespace rewarp::transform
