#include "backend/cpu/codegen/target.h"
#include "commands.h"

namespace rewarp::compiler {

static void printVectors();
Command vectorsCommand("vectors", "Print the bits and the number of a CPU's vector registers", printVectors);

namespace {

namespace cl = llvm::cl;

cl::opt<std::string> processor(cl::sub(vectorsCommand), "processor", cl::desc("LLVM's name; by default, this one's"));

}  // namespace

static void printVectors() {
  const cpu::Machine machine = cpu::selectTarget(processor).machine;
  llvm::outs() << machine.vectorBits << ' ' << machine.vectorRegisters << '\n';
}

}  // namespace rewarp::compiler
