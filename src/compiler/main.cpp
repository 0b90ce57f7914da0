// rewarp-compile is the one program that links LLVM. The command and the Python module run it as a child.

#include <llvm/Support/raw_ostream.h>
#include <sys/prctl.h>

#include <csignal>
#include <thread>

#include "commands.h"
#include "support/child.h"
#include "support/diagnostic.h"
#include "support/diagnostic_json.h"

namespace rewarp::compiler {
namespace {

/// Whoever asked also holds Clang to the limits on time and memory, so it must not outlive them.
void endClangWithParent() {
  sigset_t orphaned;
  sigemptyset(&orphaned);
  sigaddset(&orphaned, SIGUSR2);
  pthread_sigmask(SIG_BLOCK, &orphaned, nullptr);
  std::thread([orphaned] {
    int signal = 0;
    sigwait(&orphaned, &signal);
    killChildren();
    raise(SIGKILL);
  }).detach();
  prctl(PR_SET_PDEATHSIG, SIGUSR2);
}

void run(int argc, char** argv) {
  std::string problem;
  llvm::raw_string_ostream stream(problem);
  if (llvm::cl::ParseCommandLineOptions(argc, argv, "rewarp's compiler\n", &stream)) {
    if (cudaCommand || objectCommand) endClangWithParent();
    for (const Command* command : {&cpuCommand, &cudaCommand, &describeCommand, &libraryCommand, &linkCommand,
                                   &objectCommand, &ptxCommand, &vectorsCommand}) {
      if (*command) return command->run();
    }
  }
  throw Error(Failure::BadInput,
              Diagnostic{.code = "bad_usage",
                         .message = problem.empty() ? "bad command line" : llvm::StringRef(problem).trim().str(),
                         .suggestedFix = "see rewarp-compile --help"});
}

int report(const Error& error) {
  llvm::outs() << printDiagnosticsJson(error.diagnostics());
  return static_cast<int>(error.failure());
}

}  // namespace
}  // namespace rewarp::compiler

int main(int argc, char** argv) {
  using namespace rewarp;
  // Whoever asked waits for the answer, so once they are gone nobody wants it.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  try {
    compiler::run(argc, argv);
    return 0;
  } catch (const Error& error) {
    return compiler::report(error);
  } catch (const std::bad_alloc&) {
    return compiler::report(
        {Failure::Unsupported, Diagnostic{.code = "out_of_memory", .message = "the compiler ran out of memory"}});
  } catch (const std::exception& exception) {
    return compiler::report({Failure::Internal, Diagnostic{.code = "internal_error", .message = exception.what()}});
  }
}
