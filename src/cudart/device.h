#pragma once

#include <memory>

#include "cudart/api.h"
#include "runtime/heap.h"

/// The one device, which has the limits of an sm_80 GPU.
namespace rewarp::cudart {

/// Stream priorities run from 0 down to this.
inline constexpr int kGreatestPriority = -5;

const cudaDeviceProp& deviceProperties();

/// Fails with cudaErrorInvalidDevice unless it is 0.
void requireDevice(int ordinal);

std::shared_ptr<runtime::Heap> deviceHeap();

}  // namespace rewarp::cudart
