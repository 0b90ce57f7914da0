#include "backend/cpu/phases.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "support/diagnostic.h"

namespace rewarp::cpu {
namespace {

/// Several times what any GPU holds. It keeps a grid that was not meant for a barrier from taking all the memory.
constexpr uint64_t kMostBlocks = 16'384;

}  // namespace

Phases::Phases(const abi::KernelInfo& info, uint64_t blocks)
    : resumeOffset_(info.resumeOffset), kept_(resumeOffset_ == 0 ? 0 : std::min(blocks, kMostBlocks)) {}

void Phases::run(uint64_t block, AlignedBytes& spare, const std::function<void(std::byte*)>& enter) {
  if (!isFirst_ && (block >= kept_.size() || kept_[block].size() == 0)) return;
  AlignedBytes& scratch = isFirst_ ? spare : kept_[block];
  abi::ResumePoint point = 0;
  if (isFirst_) std::memcpy(scratch.data() + resumeOffset_, &point, sizeof point);
  enter(scratch.data());
  std::memcpy(&point, scratch.data() + resumeOffset_, sizeof point);
  if (point == 0) {
    if (!isFirst_) scratch = {};
    return;
  }
  if (block >= kept_.size()) {
    throw Error(Failure::KernelFault,
                Diagnostic{.code = "deadlock",
                           .message = fmt::format("a grid barrier has no room for more than {} blocks", kMostBlocks),
                           .suggestedFix = "launch fewer blocks, and let each loop over its share"});
  }
  if (isFirst_) kept_[block] = std::move(spare);
  anyWaits_.store(true, std::memory_order_relaxed);
}

bool Phases::advance() {
  isFirst_ = false;
  return anyWaits_.exchange(false);
}

}  // namespace rewarp::cpu
