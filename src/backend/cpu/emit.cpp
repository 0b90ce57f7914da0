#include "backend/cpu/emit.h"

#include "backend/cpu/compilation.h"
#include "runtime/rejections.h"

namespace rewarp::cpu {

std::string emitCode(const ir::Program& program, size_t kernel, const CodeOptions& options) {
  runtime::throwIfRejected(program, program.kernels[kernel]);
  return Compilation(program, kernel, options).run();
}

}  // namespace rewarp::cpu
