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

std::atomic<const __rewarpFramework*> joined = nullptr;
std::string failure;

}  // namespace

bool isInFramework() { return joined != nullptr; }

void keepForFramework(const Error& error) {
  if (!isInFramework()) return;
  std::string text = renderDiagnostics(error.diagnostics());
  const auto lock = lockState();
  failure = std::move(text);
}

cudaError_t raiseInFramework(cudaError_t status) {
  if (!isInFramework()) return status;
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
  static const __rewarpFramework kFirst = *framework;
  rewarp::cpu::WorkerPool::yieldTo({kFirst.threads, kFirst.parallel});
  rewarp::cudart::joined = &kFirst;
}

const __rewarpFramework* __rewarpJoinedFramework() { return rewarp::cudart::joined; }
