#pragma once

namespace ascend_model {

/// Traps unless a device is set and the stream exists. Null is the default stream.
void requireStream(void* stream);

}  // namespace ascend_model
