#include "backend/cpu/codegen/library.h"
#include "commands.h"
#include "support/installation.h"

namespace rewarp::compiler {

static void linkLibrary();
Command libraryCommand("library", "Make a shared library of a kernel's objects for a CPU", linkLibrary);

namespace {

namespace cl = llvm::cl;

cl::list<std::string> variants(cl::sub(libraryCommand), cl::Positional, cl::OneOrMore, cl::desc("OBJECT..."));
cl::opt<std::string> output(cl::sub(libraryCommand), "o", cl::Required, cl::desc("Where to write the library"));
cl::opt<std::string> name(cl::sub(libraryCommand), "name", cl::Required, cl::desc("The packed function's name"));
cl::opt<std::string> function(cl::sub(libraryCommand), "function", cl::Required, cl::desc("The C function's name"));
cl::opt<std::string> parameters(cl::sub(libraryCommand), "parameters", cl::desc("A letter for each one's type"));
cl::opt<std::string> description(cl::sub(libraryCommand), "description", cl::Required, cl::desc("A file for the host"));
cl::opt<std::string> processor(cl::sub(libraryCommand), "processor", cl::desc("The one that the objects are for"));

}  // namespace

static void linkLibrary() {
  writeFile(output.getValue(),
            cpu::generateLibrary({.name = name,
                                  .function = function,
                                  .parameters = parameters,
                                  .processor = processor,
                                  .description = readFile(description.getValue()),
                                  .host = installation::compiler().replace_filename("library-host.o"),
                                  .variants = {variants.begin(), variants.end()}}));
}

}  // namespace rewarp::compiler
