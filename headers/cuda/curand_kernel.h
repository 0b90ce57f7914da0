// cuRAND's generators for device code. They also work on the host, and need no library.
#pragma once

#define CURAND_KERNEL_H_

#include "curand.h"
#include "detail/curand/distributions.h"

typedef struct curandStateMtgp32 curandStateMtgp32_t __REWARP_UNAVAILABLE;
typedef struct curandStateScrambledSobol32 curandStateScrambledSobol32_t __REWARP_UNAVAILABLE;
typedef struct curandStateScrambledSobol64 curandStateScrambledSobol64_t __REWARP_UNAVAILABLE;
