#pragma once

#include "pass_file.h"
#include "transform/eliminate_common_subexpressions.h"
#include "transform/eliminate_dead_code.h"
#include "transform/simplify.h"

namespace rewarp::testing {

/// checkPassFile for a lowering pass, whose output is simplified for blocks of `threads` before it is compared.
inline void checkTidiedPassFile(const std::string& name, uint32_t threads,
                                const std::function<void(ir::Kernel&)>& pass) {
  checkPassFile(name, [&](ir::Kernel& kernel) {
    pass(kernel);
    transform::simplify(kernel, Dim3{threads});
    transform::eliminateCommonSubexpressions(kernel);
    transform::eliminateDeadCode(kernel);
  });
}

}  // namespace rewarp::testing
