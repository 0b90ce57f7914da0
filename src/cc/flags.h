#pragma once

#include "cc/invocation.h"

/// What each compiler is told. Clang compiles both sides of a .cu file, and the host's compiler all other sources.
namespace rewarp::cc {

/// The flags of g++'s that Clang takes too. It warns of the others.
Words knownToClang(Words hostFlags);

/// For Clang, given those flags.
Words deviceFlags(const Invocation& invocation, const Words& known);
Words hostFlags(const Invocation& invocation, const Words& known);

Words hostCompilerFlags(const Invocation& invocation, Language language);

}  // namespace rewarp::cc
