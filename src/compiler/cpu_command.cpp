#include "backend/cpu/codegen/generate.h"
#include "commands.h"
#include "ir/text.h"
#include "support/files.h"

namespace rewarp::compiler {

static void compileForCpu();
Command cpuCommand("cpu", "Compile a kernel of a Program for a CPU", compileForCpu);

namespace {

namespace cl = llvm::cl;
using cpu::OutputKind;

cl::opt<std::string> input(cl::sub(cpuCommand), cl::Positional, cl::Required, cl::desc("PROGRAM"));
cl::opt<std::string> output(cl::sub(cpuCommand), "o", cl::Required, cl::desc("Where to write the code"));
cl::opt<unsigned> kernel(cl::sub(cpuCommand), "kernel", cl::desc("The kernel's index"));
cl::list<unsigned> block(cl::sub(cpuCommand), "block", cl::multi_val(3), cl::OneOrMore, cl::desc("X Y Z"));
cl::opt<bool> huge(cl::sub(cpuCommand), "huge", cl::desc("Allow buffers and grids that outgrow 32-bit indices"));
cl::opt<bool> disjoint(cl::sub(cpuCommand), "disjoint", cl::desc("Assume that parameters do not overlap"));
cl::opt<unsigned> merged(cl::sub(cpuCommand), "merged", cl::init(1), cl::desc("Run this many blocks as one"));
cl::opt<unsigned> lanes(cl::sub(cpuCommand), "lanes", cl::desc("Of every vector, in place of the derived number"));
cl::opt<unsigned> threadsPerPass(cl::sub(cpuCommand), "threads-per-pass", cl::desc("In place of the derived number"));
cl::opt<bool> noOptimize(cl::sub(cpuCommand), "no-optimize", cl::desc("Run only the passes that are needed"));
cl::opt<std::string> processor(cl::sub(cpuCommand), "processor", cl::desc("LLVM's name; by default, this machine's"));
cl::opt<std::string> suffix(cl::sub(cpuCommand), "object", cl::desc("Do not link, and end the symbols with this"));
cl::opt<OutputKind> kind(cl::sub(cpuCommand), "emit", cl::desc("What to write"),
                         cl::values(clEnumValN(OutputKind::SharedObject, "so", "A shared object"),
                                    clEnumValN(OutputKind::Assembly, "asm", "Assembly"),
                                    clEnumValN(OutputKind::LlvmIr, "llvm", "LLVM IR"),
                                    clEnumValN(OutputKind::LoweredIr, "lowered", "The Program of one block"),
                                    clEnumValN(OutputKind::Remarks, "remarks", "What became of each source line")));

}  // namespace

static void compileForCpu() {
  const cpu::CodeOptions options{
      .variant = {.block = {block[0], block[1], block[2]}, .huge = huge, .disjoint = disjoint, .merged = merged},
      .optimize = !noOptimize,
      .processor = processor,
      .output = kind,
      .gang = {lanes, threadsPerPass}};
  writeFile(output.getValue(), cpu::generate(ir::parse(readFile(input.getValue()), input), kernel, options, suffix));
}

}  // namespace rewarp::compiler
