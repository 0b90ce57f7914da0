#include <llvm/Support/raw_ostream.h>

#include "commands.h"
#include "frontend/object/object.h"
#include "support/files.h"

namespace rewarp::compiler {

static void compileObject();
static void linkDeviceCode();
Command objectCommand("object", "Compile both sides of a CUDA source to an object file", compileObject);
Command linkCommand("link", "Link relocatable device code; write nothing if there is none", linkDeviceCode);

namespace {

namespace cl = llvm::cl;

cl::opt<std::string> output(cl::sub(objectCommand), cl::sub(linkCommand), "o", cl::Required, cl::desc("The object"));
cl::opt<bool> defer(cl::sub(objectCommand), cl::sub(linkCommand), "defer", cl::desc("Let rejected kernels build"));
cl::list<std::string> inputs(cl::sub(linkCommand), cl::Positional, cl::desc("OBJECT-OR-ARCHIVE..."));

cl::opt<std::string> source(cl::sub(objectCommand), cl::Positional, cl::Required, cl::desc("SOURCE"));
cl::opt<bool> relocatable(cl::sub(objectCommand), "relocatable", cl::desc("Leave the device code for `link`"));
cl::opt<bool> preprocess(cl::sub(objectCommand), "preprocess", cl::desc("Write preprocessed text instead"));
cl::opt<bool> cxx(cl::sub(objectCommand), "cxx", cl::desc("The source is plain C++"));
cl::list<std::string> deviceFlags(cl::sub(objectCommand), "device", cl::desc("A flag for Clang on the device's side"));
cl::list<std::string> hostFlags(cl::sub(objectCommand), "host", cl::desc("A flag for Clang on the host's side"));
cl::list<std::string> precompiled(cl::sub(objectCommand), "precompile", cl::desc("Start with this header, cached"));
cl::opt<std::string> depfile(cl::sub(objectCommand), "depfile", cl::desc("Where to list the files read, one a line"));

void write(const frontend::Object& object) {
  writeFile(output.getValue(), object.contents);
  llvm::outs() << object.warnings;
}

}  // namespace

static void compileObject() {
  const frontend::CudaOptions cuda{
      .sources = {source}, .deviceFlags = deviceFlags, .hostFlags = hostFlags, .precompiled = precompiled};
  const frontend::Object object =
      preprocess ? frontend::preprocessObject(cuda)
      : cxx      ? frontend::compileCxxObject(cuda)
                 : frontend::compileObject(cuda, {.relocatable = relocatable, .deferRejections = defer});
  if (!depfile.empty()) writePathList(depfile, object.files);
  write(object);
}

static void linkDeviceCode() {
  if (const auto object = frontend::linkDeviceCode(inputs, {.deferRejections = defer})) write(*object);
}

}  // namespace rewarp::compiler
