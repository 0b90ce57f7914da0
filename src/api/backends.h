#pragma once

#include "rewarp/backend.h"

namespace rewarp::api {

/// Throws unless there is a back end, and it can run here.
void requireAvailable(const Backend* backend);

}  // namespace rewarp::api
