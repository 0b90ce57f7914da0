#pragma once

namespace llvm {
class Function;
}

namespace rewarp::frontend {

/// PTX computes addresses as integers. Where one is a pointer plus offsets, this makes it a pointer all along, so that
/// analyses know what it points into and locals can leave memory. Returns whether it found any.
bool recoverPointers(llvm::Function& function);

}  // namespace rewarp::frontend
