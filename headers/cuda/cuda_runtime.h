// What every .cu file starts with, whether or not it includes this header.
#pragma once

// Helper headers, such as those of the CUDA samples, test for this.
#define __CUDA_RUNTIME_H__

#include "cuda_runtime_api.h"
#include "detail/host_overloads.h"
#include "detail/lambda_traits.h"
#include "device_functions.h"
#include "device_launch_parameters.h"
#include "library_types.h"
#include "texture_types.h"
#include "vector_types.h"
