#pragma once

#include <mutex>

#include "rewarp/program.h"
#include "runtime/compiler.h"

namespace rewarp {

struct Program::Data {
  /// For one that no file gave, it has the Program alone.
  runtime::LoadedProgram loaded;
  mutable std::once_flag analysed;
  mutable std::vector<Signature> signatures;
};

namespace api {

/// `program` must be valid.
Program wrap(ir::Program program);
Program adopt(runtime::LoadedProgram loaded);

inline const ir::Program& irOf(const Program& program) { return *program.data().loaded.program; }

}  // namespace api
}  // namespace rewarp
