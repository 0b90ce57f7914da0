#pragma once

#include "intent/trace/terms.h"

/// A path is the condition on the data under which a thread is where it is: a boolean term, or kAlways.
namespace rewarp::intent {

inline constexpr TermId kAlways = kNoTerm;

/// The path through one arm of a branch. Gives up where too many branches on data are open at once.
TermId branchPath(Terms& terms, TermId path, TermId condition, bool taken);

/// The path of a thread that came either way.
TermId joinPaths(Terms& terms, TermId a, TermId b);

TermId choose(Terms& terms, TermId condition, TermId chosen, TermId otherwise);

/// What memory holds after a store on `path`. Once the stores cover every case, the oldest value is no part of it.
TermId storeOnPath(Terms& terms, TermId path, TermId value, TermId old);

}  // namespace rewarp::intent
