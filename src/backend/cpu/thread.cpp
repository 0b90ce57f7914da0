#include "backend/cpu/thread.h"

#include <csignal>
#include <utility>

#include "backend/cpu/host.h"

namespace rewarp::cpu {
namespace {

constexpr size_t kStackBytes = size_t{8} << 20;

}  // namespace

std::unique_ptr<Thread> Thread::start(std::function<void()> body) {
  std::unique_ptr<Thread> thread(new Thread);
  thread->body_ = std::move(body);

  sigset_t blocked;
  sigfillset(&blocked);
  for (const int ownSignal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGPROF}) sigdelset(&blocked, ownSignal);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_attr_setsigmask_np(&attributes, &blocked);
  const auto run = [](void* self) -> void* {
    pthread_setname_np(pthread_self(), "rewarp");
    static_cast<Thread*>(self)->body_();
    static_cast<Thread*>(self)->ended_ = true;
    return nullptr;
  };
  thread->started_ = pthread_create(&thread->handle_, &attributes, run, thread.get()) == 0;
  pthread_attr_destroy(&attributes);
  return thread->started_ ? std::move(thread) : nullptr;
}

void Thread::avoidCore(int core) const {
  AffinityMask mask = processAffinity();
  CPU_CLR_S(core, sizeof mask, mask.data());
  if (CPU_COUNT_S(sizeof mask, mask.data()) > 0) pthread_setaffinity_np(handle_, sizeof mask, mask.data());
}

Thread::~Thread() {
  if (started_) pthread_join(handle_, nullptr);
}

}  // namespace rewarp::cpu
