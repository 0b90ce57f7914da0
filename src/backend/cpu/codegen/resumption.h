#pragma once

#include <unordered_map>
#include <vector>

#include "backend/cpu/codegen/lanes.h"

namespace rewarp::cpu {

/// The scratch that a lowered kernel needs to stop at its grid barriers; none if it has no such barrier.
uint64_t resumptionBytes(const ir::Kernel& kernel);

/// Lets a block's code return at a grid barrier, and go on from there when it is next entered. What its threads hold
/// is in scratch already, which leaves the scalars of the code around the thread loops.
class Resumption {
 public:
  /// Emits the jump to where the block stopped. `lanes` is that of the block's own code.
  explicit Resumption(Lanes& lanes);

  /// Leaves for `blockEnd`. What is emitted next runs in the following phase.
  void emitGridBarrier(ir::OpId barrier, llvm::BasicBlock* blockEnd);

 private:
  void findVisibleValues(const ir::Region& region, std::vector<ir::Value>& visible);
  /// Null for a value that must be saved.
  const ir::Op* recomputation(ir::Value value) const;

  Lanes& lanes_;
  Function& f_;
  std::unordered_map<ir::OpId, std::vector<ir::Value>> visibleAt_;  ///< Each barrier's, in program order.
  llvm::SwitchInst* dispatch_ = nullptr;
};

}  // namespace rewarp::cpu
