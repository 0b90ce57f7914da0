#pragma once

#include "cudart/api.h"
#include "support/diagnostic.h"

/// What changes once the process has called __rewarpJoinFramework.
namespace rewarp::cudart {

bool isInFramework();

/// Keeps the error for raiseInFramework.
void keepForFramework(const Error& error);

/// Takes and returns the status of a launch. A framework never synchronises, and many extensions never look at a
/// status, so there a launch that has failed with a diagnostic throws it.
cudaError_t raiseInFramework(cudaError_t status);

}  // namespace rewarp::cudart
