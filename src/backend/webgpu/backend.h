#pragma once

#include <memory>
#include <string>

#include "ir/program.h"
#include "machine/shape.h"
#include "rewarp/backend.h"
#include "rewarp/compiler.h"

namespace rewarp::webgpu {

std::shared_ptr<Backend> createBackend();

/// WGSL for the program's one kernel.
std::string emit(const ir::Program& program, const EmitOptions& options, const machine::MachineShape* shape = nullptr);

}  // namespace rewarp::webgpu
