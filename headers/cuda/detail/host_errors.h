// The status codes of the runtime API.
#pragma once

typedef enum cudaError {
#define __REWARP_STATUS(name, value, text) name = value,
#include "host_errors.def"
#undef __REWARP_STATUS
} cudaError;
typedef cudaError cudaError_t;
