// A kernel stays registered under its CUDA key, and a router under a key that CPU tensors have leads to it.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>
#include <rewarp/keys.h>

#include <optional>
#include <vector>

namespace rewarp::overlay {

/// Every call passes BackendSelect just before its back end, so this wins whenever a CPU kernel is registered.
inline void routeBackend(const c10::OperatorHandle& op, c10::DispatchKeySet keys, torch::jit::Stack* stack) {
  keys = keys & c10::DispatchKeySet(c10::DispatchKeySet::FULL_AFTER, c10::DispatchKey::BackendSelect);
  const c10::DispatchKey next = keys.highestPriorityTypeId();
  if (cudaTwin(next) != next && op.hasKernelForDispatchKey(cudaTwin(next))) {
    op.callBoxedForDispatchKey(cudaTwin(next), *stack);
  } else {
    op.redispatchBoxed(keys, stack);
  }
}

template <c10::DispatchKey key>
void routeTo(const c10::OperatorHandle& op, c10::DispatchKeySet, torch::jit::Stack* stack) {
  op.callBoxedForDispatchKey(key, *stack);
}

class Registration {
 public:
  Registration(c10::OperatorName name, std::vector<c10::RegistrationHandleRAII>& handles)
      : name_(std::move(name)), handles_(handles) {}

  /// `addKernel` registers the extension's kernel under `key`.
  template <typename AddKernel>
  void add(std::optional<c10::DispatchKey> key, const AddKernel& addKernel) {
    using c10::DispatchKey;
    const DispatchKey cuda = cudaTwin(key.value_or(DispatchKey::Undefined));
    if (cpuTwin(cuda) == cuda || (key != cuda && !has(cuda))) return addKernel();

    // PyTorch warns when one kernel takes the place of another, as a router and a CPU kernel do.
    Silence silence;
    std::optional<c10::WarningUtils::WarningHandlerGuard> quiet;
    if (key != cuda) quiet.emplace(&silence);
    addKernel();
    quiet.emplace(&silence);
    if (cuda == DispatchKey::AutogradCUDA) return route<routeTo<DispatchKey::AutogradCUDA>>(cpuTwin(cuda));
    if (cuda == DispatchKey::AutocastCUDA) return route<routeTo<DispatchKey::AutocastCUDA>>(cpuTwin(cuda));
    if (!has(DispatchKey::BackendSelect)) route<routeBackend>(DispatchKey::BackendSelect);
    // Autograd goes straight to a composite kernel unless the tensor's back end has one.
    if (cuda == DispatchKey::CUDA && has(DispatchKey::CompositeImplicitAutograd) && !has(DispatchKey::CPU)) {
      route<routeTo<DispatchKey::CUDA>>(DispatchKey::CPU);
    }
  }

 private:
  struct Silence : c10::WarningHandler {
    void process(const c10::Warning&) override {}
  };

  bool has(c10::DispatchKey key) const {
    const std::optional<c10::OperatorHandle> op = c10::Dispatcher::singleton().findOp(name_);
    return op && op->hasKernelForDispatchKey(key);
  }

  template <c10::KernelFunction::BoxedKernelFunction_withDispatchKeys* router>
  void route(c10::DispatchKey key) {
    handles_.push_back(
        c10::Dispatcher::singleton().registerImpl(name_, key, c10::KernelFunction::makeFromBoxedFunction<router>(),
                                                  std::nullopt, nullptr, "rewarp's route to the CUDA kernel"));
  }

  const c10::OperatorName name_;
  std::vector<c10::RegistrationHandleRAII>& handles_;
};

}  // namespace rewarp::overlay
