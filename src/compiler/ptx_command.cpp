#include "backend/ptx/codegen/generate.h"
#include "commands.h"
#include "ir/binary.h"

namespace rewarp::compiler {

static void compileToPtx();
Command ptxCommand("ptx", "Compile a Program that the PTX back end has lowered", compileToPtx);

namespace {

namespace cl = llvm::cl;

cl::opt<std::string> input(cl::sub(ptxCommand), cl::Positional, cl::Required, cl::desc("PROGRAM"));
cl::opt<std::string> output(cl::sub(ptxCommand), "o", cl::Required, cl::desc("Where to write the PTX"));
cl::opt<std::string> arch(cl::sub(ptxCommand), "arch", cl::Required, cl::desc("Such as sm_80"));
cl::list<unsigned> block(cl::sub(ptxCommand), "block", cl::multi_val(3), cl::desc("X Y Z; by default, any"));
cl::list<unsigned> multiples(cl::sub(ptxCommand), "multiples", cl::CommaSeparated,
                             cl::desc("What divides each argument"));
cl::list<long long> product(cl::sub(ptxCommand), "product", cl::CommaSeparated, cl::desc("A matrix product, packed"));
cl::opt<bool> noOptimize(cl::sub(ptxCommand), "no-optimize", cl::desc("Run only the passes that are needed"));

}  // namespace

static void compileToPtx() {
  nvptx::Target target{.architecture = &nvptx::findArchitecture(arch), .multiples = multiples};
  if (!block.empty()) target.block = Dim3{block[0], block[1], block[2]};
  std::optional<nvptx::Product> unpacked;
  if (!product.empty()) unpacked = nvptx::Product::unpack(std::vector<int64_t>(product.begin(), product.end()));
  writeFile(output.getValue(), generate(ir::decode(readFile(input.getValue()), input), target, unpacked, !noOptimize));
}

}  // namespace rewarp::compiler
