#include "backend/ptx/select/selection.h"

#include "analysis/uniformity.h"
#include "backend/ptx/select/patterns.h"
#include "ir/walk.h"

namespace rewarp::nvptx {

std::string_view nameOf(Pattern pattern) {
  constexpr std::string_view kNames[] = {"vector_load", "vector_store", "predication",
                                         "async_copy",  "tensor_core",  "load_scheduling"};
  return kNames[static_cast<size_t>(pattern)];
}

Selection select(const ir::Program& program, ir::Kernel& kernel, const Target& target) {
  Selection selection;
  const analysis::Uniformity uniformity(kernel);
  ir::walk(kernel, kernel.body, [&](ir::OpId id) {
    if (kernel[id].has(ir::BlockWide) && !uniformity.isConvergent(id)) selection.divergent.insert(id);
  });

  Accesses accesses(program, kernel, target, selection);
  fuseVectors(accesses);
  predicateBranches(accesses);
  copyAsynchronously(accesses, *target.architecture);
  startLoadsEarly(accesses);
  reportTransfers(accesses);
  return selection;
}

}  // namespace rewarp::nvptx
