#pragma once

namespace llvm {
class Function;
}

/// Promoting a local to a register erases the read of a variable that nothing wrote. These three steps keep it, as an
/// `undef` op located at the read.
namespace rewarp::frontend {

/// For a function as Clang wrote it. Fills each variable with an opaque value where it is declared, and marks its
/// reads.
void markUnwritten(llvm::Function& function);

/// After each promotion. Gives each read that an opaque value reaches one of its own, located there, and drops the
/// marks of reads that are no longer loads.
void locateUnwritten(llvm::Function& function);

/// Last. Drops whatever would raise a false alarm or cost time: the filling of variables that stay in memory, and
/// opaque values that are overwritten a few bits at a time.
void settleUnwritten(llvm::Function& function);

}  // namespace rewarp::frontend
