#pragma once

#include <functional>
#include <string>

#include "port/verify/isolate.h"
#include "port/verify/workload.h"

namespace rewarp::port {

/// Runs `launches`, which launch a kernel on `backend`, in a child process, and returns their text.
/// After a crash or a timeout it throws a KernelFault Error, with the fault's place if the interpreter can find it.
/// `input` makes the launch anew for that.
std::string execute(const runtime::Backend& backend, const RunOptions& options,
                    const std::function<std::unique_ptr<Workload>()>& input,
                    const std::function<std::string(const Watchdog&)>& launches);

}  // namespace rewarp::port
