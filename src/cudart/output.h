#pragma once

#include <string_view>

#include "support/diagnostic.h"

/// What the runtime writes to the program's standard output and standard error.
namespace rewarp::cudart {

/// Holds a kernel's text until the host synchronises, so that it meets the host's own in the order that it would on a
/// GPU. A full buffer is written out, where a GPU would lose some of it.
void bufferOutput(std::string_view text);
void flushOutput();

/// Prints each code once for each place: in full under REWARP_CHECK, and otherwise a single line for a kernel's fault.
void report(const Error& error);
void warn(const Diagnostic& warning);

/// That of the first error reported; 0 if there is none.
int failureStatus();

}  // namespace rewarp::cudart
