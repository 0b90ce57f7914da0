#include <llvm/Support/raw_ostream.h>

#include "commands.h"
#include "frontend/cuda/compile.h"
#include "ir/binary.h"
#include "ir/text.h"
#include "support/files.h"

namespace rewarp::compiler {

static void compileCuda();
Command cudaCommand("cuda", "Compile CUDA source to a Program", compileCuda);

namespace {

namespace cl = llvm::cl;

cl::opt<std::string> source(cl::sub(cudaCommand), cl::Positional, cl::Required, cl::desc("SOURCE"));
cl::opt<std::string> output(cl::sub(cudaCommand), "o", cl::Required, cl::desc("Where to write the Program"));
cl::opt<std::string> entry(cl::sub(cudaCommand), "entry", cl::desc("The kernel or template-id; by default, all"));
cl::list<std::string> includes(cl::sub(cudaCommand), "I", cl::Prefix, cl::desc("Look for headers in this folder"));
cl::list<std::string> defines(cl::sub(cudaCommand), "D", cl::Prefix, cl::desc("Define a macro, as NAME=VALUE"));
cl::list<std::string> extraSources(cl::sub(cudaCommand), "extra-source", cl::desc("Link this file too"));
cl::opt<std::string> depfile(cl::sub(cudaCommand), "depfile", cl::desc("Where to list the files read, one a line"));
cl::opt<bool> binary(cl::sub(cudaCommand), "binary", cl::desc("Write the binary form, not the text"));
cl::opt<bool> list(cl::sub(cudaCommand), "list", cl::desc("Print the kernel templates that are never instantiated"));

}  // namespace

static void compileCuda() {
  frontend::CudaOptions options{
      .sources = {source}, .entry = entry, .includeDirectories = includes, .defines = defines};
  options.sources.insert(options.sources.end(), extraSources.begin(), extraSources.end());

  const frontend::Compilation compilation = frontend::compileCuda(options);
  const std::vector<std::string> templates =
      list ? frontend::uninstantiatedKernels(options) : std::vector<std::string>{};
  if (!depfile.empty()) writePathList(depfile, compilation.dependencies);
  writeFile(output.getValue(), binary ? ir::encode(compilation.program) : ir::print(compilation.program));
  for (const std::string& name : templates) llvm::outs() << name << '\n';
}

}  // namespace rewarp::compiler
