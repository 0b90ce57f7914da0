#pragma once

#include "analysis/provenance.h"
#include "analysis/ranges.h"
#include "backend/cpu/lower/gang.h"
#include "backend/cpu/lower/machine.h"
#include "ir/kernel.h"

namespace rewarp::cpu {

struct GangChoice {
  Gang gang;
  std::string_view reason;           ///< Empty for the usual one, a warp.
  bool overflowsRegisters = false;   ///< In a loop, even with one vector at a time.
  std::vector<ir::Location> causes;  ///< The accesses that make scalar code the better.
  bool isSinglePass = false;         ///< It was widened to the whole block.
};

/// The cost model: how many threads a thread loop should run at once. Where lanes can tell, through a warp op or
/// through memory, a whole warp runs in lock step, whatever the machine requests.
GangChoice chooseGang(const ir::Kernel& kernel, const ir::Op& threadLoop, const Machine& machine,
                      const analysis::Ranges& ranges, const analysis::Provenance& provenance, bool followsSinglePass);

}  // namespace rewarp::cpu
