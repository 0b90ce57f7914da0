#include "cudart/framework.h"

#include <atomic>
#include <stdexcept>
#include <utility>

#include "backend/cpu/worker_pool.h"
#include "cudart/output.h"
#include "cudart/state.h"
#include "cudart/status.h"
#include "support/diagnostic_text.h"

namespace rewarp::cudart {
namespace {

std::atomic<bool> joined = false;
std::string failure;

}  // namespace

bool isInFramework() { return joined; }

void keepForFramework(const Error& error) {
  if (!joined) return;
  std::string text = renderDiagnostics(error.diagnostics());
  const auto lock = lockState();
  failure = std::move(text);
}

cudaError_t raiseInFramework(cudaError_t status) {
  if (!joined) return status;
  flushOutput();
  if (status == cudaSuccess && currentFault() == cudaSuccess) return status;
  auto lock = lockState();
  const std::string text = std::exchange(failure, {});
  lock.unlock();
  if (text.empty()) return status;
  forgetErrors();
  throw std::runtime_error(text.substr(0, text.find_last_not_of('\n') + 1));
}

}  // namespace rewarp::cudart

void __rewarpJoinFramework(const __rewarpFramework* framework) {
  if (rewarp::cudart::joined.exchange(true)) return;
  rewarp::cpu::WorkerPool::yieldTo({framework->threads, framework->parallel});
}
