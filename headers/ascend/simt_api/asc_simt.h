// The model of the Ascend 950's SIMT programming, for the subset that docs/ascend-model.md lists.
#pragma once

#include "device_atomic_functions.h"
#include "device_functions.h"
#include "device_sync_functions.h"
#include "device_warp_functions.h"
#include "math_functions.h"
