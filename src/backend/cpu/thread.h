#pragma once

#include <pthread.h>

#include <atomic>
#include <functional>
#include <memory>

namespace rewarp::cpu {

/// A thread that is joined when destroyed. Unlike a std::jthread, it has a stack of a known size, and leaves the
/// process's signals to the host's own threads.
class Thread {
 public:
  /// Null if the system has no room for another thread.
  static std::unique_ptr<Thread> start(std::function<void()> body);

  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;
  ~Thread();

  /// Keeps the thread to the process's cores other than this one, if there are any.
  void avoidCore(int core) const;

  bool hasEnded() const { return ended_; }

 private:
  Thread() = default;

  std::function<void()> body_;
  pthread_t handle_{};
  bool started_ = false;
  std::atomic<bool> ended_ = false;
};

/// Tells the core that this is a spin loop.
inline void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace rewarp::cpu
