#pragma once

#include <span>

#include "frontend/cuda/overlay.h"
#include "support/diagnostic.h"

namespace rewarp::frontend {

/// Some of what nvcc accepts is an error that no flag of Clang's turns off. For each of those among `errors`, changes
/// the command or the text that Clang sees, and moves no line. Returns whether to try again.
bool followNvcc(std::span<const Diagnostic> errors, Arguments& command, Overlay& overlay);

/// Whether nvcc may overlook this error in a template that nothing instantiates.
bool mayBeInUnusedTemplate(const Diagnostic& error);

/// Whether the error comes of the function that `followNvcc` puts in the place of a name that the host's side lacks.
bool blamesStandIn(const Diagnostic& error);

}  // namespace rewarp::frontend
