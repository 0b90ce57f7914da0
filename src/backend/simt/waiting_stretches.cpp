#include "backend/simt/waiting_stretches.h"

#include <algorithm>

#include "analysis/jumps.h"
#include "ir/walk.h"

namespace rewarp::simt {
namespace {

using ir::OpId;

struct Finder {
  ir::Kernel& kernel;
  const std::unordered_set<OpId>& waitingLoops;
  std::vector<Stretch> found;

  bool holdsWait(OpId root) const {
    bool holds = false;
    ir::walk(kernel, root, [&](OpId id) { holds |= waitingLoops.contains(id); });
    return holds;
  }

  /// False if a stretch does not end within the region, which the kernel's body rules out.
  bool search(ir::Region& region) {
    for (auto at = region.ops.begin(); at != region.ops.end(); ++at) {
      if (!holdsWait(*at) || searchInside(*at)) continue;
      const auto end =
          std::find_if(at, region.ops.end(), [&](OpId id) { return kernel[id].has(ir::BlockWide | ir::Terminator); });
      if (kernel[*end].target || std::any_of(at, end, [&](OpId id) { return analysis::jumpsOut(kernel, id); }))
        return false;
      found.push_back({&region, *at, *end});
      at = end;
    }
    return true;
  }

  /// A barrier in a construct shows that the whole block enters it together.
  bool searchInside(OpId construct) {
    if (waitingLoops.contains(construct) || !ir::anyOpHas(kernel, construct, ir::BlockWide)) return false;
    const size_t before = found.size();
    if (std::ranges::all_of(kernel[construct].regions, [&](ir::Region& nested) { return search(nested); })) return true;
    found.resize(before);
    return false;
  }
};

}  // namespace

std::vector<Stretch> findWaitingStretches(ir::Kernel& kernel, const std::unordered_set<OpId>& waitingLoops) {
  Finder finder{kernel, waitingLoops};
  finder.search(kernel.body);
  return std::move(finder.found);
}

}  // namespace rewarp::simt
