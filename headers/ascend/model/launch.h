// How `kernel<<<slots>>>(arguments)` runs. It is compiled as `kernel % ascend_model::configure(slots)(arguments)`.
// Another kind of launch adds an overload of `configure` that returns Launch<Its>, and `run(const Its&, const
// Kernel&)`.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace ascend_model {

/// Prints `ascend model: CODE: message` on standard error, and ends the program with status 86.
[[noreturn]] void trap(const char* code, const char* format, ...) __attribute__((format(printf, 2, 3)));

/// A kernel with its arguments. Each call passes it fresh copies of them.
struct Kernel {
  const void* address;
  void (*call)(const void* closure);
  const void* closure;

  void operator()() const { call(closure); }
};

/// While one exists, code may read and write device memory through pointers, within the bounds of each allocation.
/// The host must then wait for the stream before it uses that memory.
class ThreadsOnDevice {
 public:
  explicit ThreadsOnDevice(void* stream);
  ThreadsOnDevice(const ThreadsOnDevice&) = delete;
  ThreadsOnDevice& operator=(const ThreadsOnDevice&) = delete;
  ~ThreadsOnDevice();
};

/// The three slots of a launch on vector and cube cores.
struct Blocks {
  int64_t count;
  uint64_t dynamicBytes;
  void* stream;
};

void run(const Blocks& blocks, const Kernel& kernel);

template <typename Slots, typename Apply>
struct Call {
  Slots slots;
  Apply apply;
};

template <typename Slots>
struct Launch {
  Slots slots;

  template <typename... Arguments>
  auto operator()(const Arguments&... arguments) const {
    auto apply = [&](auto* kernel) { kernel(arguments...); };
    return Call<Slots, decltype(apply)>{slots, apply};
  }
};

template <typename... Parameters, typename Slots, typename Apply>
void operator%(void (*kernel)(Parameters...), const Call<Slots, Apply>& call) {
  static_assert((__is_trivially_copyable(Parameters) && ...), "a kernel takes scalars, pointers and plain structs");
  const auto closure = [&] { call.apply(kernel); };
  const auto invoke = [](const void* pointer) { (*static_cast<decltype(&closure)>(pointer))(); };
  run(call.slots, Kernel{reinterpret_cast<const void*>(kernel), invoke, &closure});
}

inline Launch<Blocks> configure(int64_t blocks, uint64_t dynamicBytes, void* stream) {
  return {{blocks, dynamicBytes, stream}};
}

/// Older code passes `nullptr` in the middle. As a template, this leaves a plain 0 to the other form.
template <typename Null, typename = char[__is_same(Null, decltype(nullptr)) ? 1 : -1]>
Launch<Blocks> configure(int64_t blocks, Null /*unused*/, void* stream) {
  return {{blocks, 0, stream}};
}

}  // namespace ascend_model
