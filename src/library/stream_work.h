#pragma once

#include <driver_types.h>

#include <functional>

/// What the stand-ins for cuBLAS and cuRAND share. They reach the runtime only through its public API.
namespace rewarp::library {

/// Whether a library may start. If not, standard error says why.
bool canRun();

/// Runs the work in its turn on the stream, or adds it to the graph that the stream is capturing. False if the runtime
/// refuses it, as after a kernel's fault.
bool enqueue(cudaStream_t stream, std::function<void()> work);

}  // namespace rewarp::library
