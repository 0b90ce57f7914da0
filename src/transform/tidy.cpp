#include "transform/tidy.h"

#include "transform/eliminate_common_subexpressions.h"
#include "transform/eliminate_dead_code.h"
#include "transform/simplify.h"

namespace rewarp::transform {

void tidy(ir::Kernel& kernel, Dim3 block) {
  simplify(kernel, block);
  eliminateCommonSubexpressions(kernel);
  eliminateDeadCode(kernel);
}

}  // namespace rewarp::transform
