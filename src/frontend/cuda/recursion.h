#pragma once

#include <llvm/ADT/ArrayRef.h>

namespace llvm {
class Function;
}

namespace rewarp::frontend {

/// Takes the recursion out of functions that call one another in a cycle, so that they can be inlined. Their bodies
/// move into one new function: a loop that runs the code up to the next call or return, with what must outlast a call
/// in a frame on the thread's stack. Each of them then only starts that loop. Each must copy its own `byval`
/// parameters.
void removeRecursion(llvm::ArrayRef<llvm::Function*> cycle);

}  // namespace rewarp::frontend
