#pragma once

#include "backend/cpu/codegen/function.h"
#include "backend/cpu/lower/gang.h"

namespace rewarp::cpu {

/// How a thread loop is run.
struct ThreadLoopPlan {
  ThreadLoopPlan(Function& f, ir::OpId loop);

  ir::OpId loop;
  Shapes shapes;
  /// Gangs in an iteration. A few scalar ops would otherwise cost less than the loop around them.
  uint32_t copies;
};

}  // namespace rewarp::cpu
