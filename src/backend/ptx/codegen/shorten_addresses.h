#pragma once

namespace llvm {
class Function;
}

namespace rewarp::nvptx {

/// Computes addresses in the forms that keep the fewest registers alive. One in shared memory takes 32 bits. One in
/// global memory adds its parameter last, because ptxas reads that from constant memory for free, where a pointer to
/// each array's row would hold two registers. It must follow the optimiser, which would undo both.
void shortenAddresses(llvm::Function& function);

}  // namespace rewarp::nvptx
