// What every .cu file starts with, whether or not it includes this header.
#pragma once

#include "cuda_runtime_api.h"
#include "device_functions.h"
#include "device_launch_parameters.h"
#include "vector_types.h"
