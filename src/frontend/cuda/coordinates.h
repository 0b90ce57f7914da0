#pragma once

namespace llvm {
class Module;
}

namespace rewarp::frontend {

/// Replaces the variables `threadIdx`, `blockIdx`, `blockDim` and `gridDim` by their ops. A function that needs one's
/// address gets a local copy.
void readCoordinates(llvm::Module& module);

}  // namespace rewarp::frontend
