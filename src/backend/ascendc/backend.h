#pragma once

#include <functional>
#include <memory>

#include "backend/ascendc/held.h"
#include "rewarp/backend.h"

/// Ports kernels to Huawei's Ascend chips; see docs/ascend.md.
namespace rewarp::ascendc {

/// Its options are "npu-arch", "npu-target", "npu-mode" and "npu-tiling".
std::shared_ptr<Backend> createBackend();

using Recorder = std::function<void(Operator, Case)>;

/// A back end that runs nothing: each launch gives `recorder` what the other would build and run, or else
/// what `port` makes.
std::shared_ptr<Backend> createRecorder(Recorder recorder, Porter port = {});

/// Throws a BadInput Error for an option in the environment that has no meaning, and an Unsupported one if they ask for
/// a toolkit that is missing.
void checkOptions();

/// The host program, built for the target of those options in `folder`, which must be new.
std::filesystem::path buildProgram(const Operator& op, const std::filesystem::path& folder);

/// Whether those options make kernels run on a device.
bool runsOnNpu();

}  // namespace rewarp::ascendc
