#pragma once

#include "port/spec/spec.h"
#include "runtime/compiler.h"

namespace rewarp::port {

/// Compiles a spec's source files, of which there must be one at least. An error in the entry is at the spec's line.
runtime::LoadedProgram loadSource(const SourceSpec& source);

/// The kernel that the entry names, or else the only one. Throws a BadInput Error that lists the choices.
size_t selectKernel(const SourceSpec& source, const runtime::LoadedProgram& loaded);

}  // namespace rewarp::port
