#include "cudart/state.h"

#include <pthread.h>

#include <vector>

namespace rewarp::cudart {
namespace {

constinit std::mutex stateMutex;

[[maybe_unused]] const int kForkHandlers =
    pthread_atfork([] { stateMutex.lock(); }, [] { stateMutex.unlock(); }, [] { stateMutex.unlock(); });

std::vector<std::function<void()>>& resetActions() {
  static std::vector<std::function<void()>> actions;
  return actions;
}

}  // namespace

std::unique_lock<std::mutex> lockState() { return std::unique_lock(stateMutex); }

OnReset::OnReset(std::function<void()> action) { resetActions().push_back(std::move(action)); }

void resetState() {
  for (const std::function<void()>& action : resetActions()) action();
}

}  // namespace rewarp::cudart
