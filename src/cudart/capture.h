#pragma once

namespace rewarp::cudart {

/// For a call that a replay would not repeat, such as cudaMalloc. Unless the capture modes allow it, this fails and
/// invalidates the captures in progress.
void forbidInCapture();

}  // namespace rewarp::cudart
