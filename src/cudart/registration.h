#pragma once

#include <cstddef>
#include <memory>
#include <span>

/// What host code registers as it is loaded, found by the address of its stand-in there.
namespace rewarp::cudart {

class Function;

/// Decodes the kernel when it is first asked for. Fails with cudaErrorInvalidDeviceFunction.
std::shared_ptr<Function> findFunction(const void* stub);

/// The variable's storage. Fails with cudaErrorInvalidSymbol.
std::span<std::byte> findSymbol(const void* standIn);

}  // namespace rewarp::cudart
