#pragma once

#include <c10/core/DispatchKeySet.h>

namespace rewarp::overlay {

/// The key that a CPU tensor has where a CUDA one has this. Any other key is its own twin.
constexpr c10::DispatchKey cpuTwin(c10::DispatchKey key) {
  if (key == c10::DispatchKey::AutocastCUDA) return c10::DispatchKey::AutocastCPU;
  if (c10::toBackendComponent(key) != c10::BackendComponent::CUDABit) return key;
  return c10::toRuntimePerBackendFunctionalityKey(c10::toFunctionalityKey(key), c10::BackendComponent::CPUBit);
}

constexpr c10::DispatchKey cudaTwin(c10::DispatchKey key) {
  if (key == c10::DispatchKey::AutocastCPU) return c10::DispatchKey::AutocastCUDA;
  if (c10::toBackendComponent(key) != c10::BackendComponent::CPUBit) return key;
  return c10::toRuntimePerBackendFunctionalityKey(c10::toFunctionalityKey(key), c10::BackendComponent::CUDABit);
}

}  // namespace rewarp::overlay
