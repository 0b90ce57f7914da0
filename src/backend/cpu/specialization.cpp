#include "backend/cpu/specialization.h"

#include <algorithm>
#include <cstring>

#include "analysis/waiting.h"
#include "backend/cpu/worker_pool.h"
#include "ir/walk.h"
#include "ir/warp.h"
#include "machine/cpu_parameters.h"
#include "machine/host_shape.h"

namespace rewarp::cpu {
namespace {

using runtime::Buffer;

constexpr uint64_t kTurnsPerCore = 4;
/// In bytes. Every thread of the merged block may need a copy at once.
constexpr uint64_t kLargestMergedLocal = 64;

/// Null for a parameter that is not a pointer.
const std::byte* pointerOf(const ir::Kernel& kernel, const runtime::Launch& launch, size_t index) {
  const ir::Parameter& parameter = kernel.parameters[index];
  const std::byte* pointer = nullptr;
  if (kernel.typeOf(parameter.value) == ir::Type::Ptr && parameter.aggregateSize == 0) {
    std::memcpy(static_cast<void*>(&pointer), launch.arguments[index], sizeof(void*));
  }
  return pointer;
}

/// A pointer just past the end counts, as a kernel may go back from there.
bool holds(const Buffer& buffer, const std::byte* pointer) {
  return buffer.size != 0 && pointer >= buffer.data && pointer <= buffer.data + buffer.size;
}

/// Memory that the launch does not describe may overlap anything, and have any size.
bool pointsElsewhere(const ir::Kernel& kernel, const runtime::Launch& launch) {
  for (size_t i = 0; i < kernel.parameters.size(); ++i) {
    const std::byte* pointer = pointerOf(kernel, launch, i);
    const auto has = [&](const Buffer& buffer) { return pointer == buffer.data || holds(buffer, pointer); };
    if (pointer != nullptr && std::ranges::none_of(launch.buffers, has) && std::ranges::none_of(launch.globals, has)) {
      return true;
    }
  }
  return false;
}

bool parametersAreDisjoint(const ir::Kernel& kernel, const runtime::Launch& launch) {
  const auto pointersInto = [&](const Buffer& buffer) {
    size_t count = 0;
    for (size_t i = 0; i < kernel.parameters.size(); ++i) count += holds(buffer, pointerOf(kernel, launch, i)) ? 1 : 0;
    return count;
  };
  for (size_t i = 0; i < launch.buffers.size(); ++i) {
    const Buffer& a = launch.buffers[i];
    const auto overlaps = [&](const Buffer& b) {
      return std::max(a.data, b.data) < std::min(a.data + a.size, b.data + b.size);
    };
    if (pointersInto(a) > 1 || std::ranges::any_of(launch.buffers.first(i), overlaps)) return false;
  }
  return std::ranges::all_of(launch.globals, [&](const Buffer& global) { return pointersInto(global) == 0; });
}

bool isRowOfWarps(Dim3 block) { return block.count() == block.x && block.x % ir::kWarpSize == 0; }

/// Warps must stay whole, and every core must still get several turns.
bool canMerge(const runtime::Launch& launch, uint32_t blocks) {
  return isRowOfWarps(launch.block) && launch.grid.x % blocks == 0 &&
         launch.grid.count() >= blocks * kTurnsPerCore * WorkerPool::shared().threads();
}

}  // namespace

bool gainsFromMerging(const ir::Kernel& kernel) {
  const auto uses = [&](ir::Opcode opcode) {
    return ir::anyOp(kernel, kernel.body, [&](const ir::Op& op) { return op.opcode == opcode; });
  };
  const auto isSmallLocal = [](const ir::Variable& variable) {
    return variable.space == ir::Variable::Space::Local && variable.size <= kLargestMergedLocal;
  };
  return uses(ir::Opcode::Loop) && uses(ir::Opcode::GridDim) && !ir::anyOpHas(kernel, kernel.body, ir::BlockWide) &&
         std::ranges::all_of(kernel.variables, isSmallLocal) && analysis::findWaitingLoops(kernel).empty();
}

Variant variantFor(const ir::Kernel& kernel, const runtime::Launch& launch, uint32_t merged) {
  if (!launch.speculate) return {.block = launch.block, .huge = true};
  const auto isHuge = [](const Buffer& buffer) { return buffer.size >= kHugeBufferBytes; };
  const bool unknown = pointsElsewhere(kernel, launch);
  return {.block = launch.block,
          .huge = unknown || launch.grid.x * launch.block.count() > INT32_MAX ||
                  std::ranges::any_of(launch.buffers, isHuge) || std::ranges::any_of(launch.globals, isHuge),
          .disjoint = !unknown && parametersAreDisjoint(kernel, launch),
          .merged = merged > 1 && canMerge(launch, merged) ? merged : 1};
}

std::vector<Variant> allVariants(const ir::Kernel& kernel, Dim3 block) {
  const bool merge = isRowOfWarps(block) && gainsFromMerging(kernel);
  std::vector<Variant> variants;
  for (const bool huge : {false, true}) {
    for (const bool disjoint : {true, false}) {
      variants.push_back({block, huge, disjoint});
      if (merge) variants.push_back({block, huge, disjoint, machine::hostParameters().mergedBlocks});
    }
  }
  return variants;
}

uint64_t parametersToStream(const ir::Kernel& kernel, const runtime::Launch& launch) {
  uint64_t parameters = 0;
  for (const Buffer& buffer : launch.buffers) {
    if (buffer.size < machine::hostShape().lastLevelBytes.value) continue;
    for (size_t i = 0; i < std::min<size_t>(kernel.parameters.size(), 64); ++i) {
      if (holds(buffer, pointerOf(kernel, launch, i))) parameters |= uint64_t{1} << i;
    }
  }
  return parameters;
}

}  // namespace rewarp::cpu
