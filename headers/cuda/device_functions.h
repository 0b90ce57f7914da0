// Everything that device code may call without including a header.
#pragma once

#ifdef __CUDA__
// First, because it must precede the host's C library.
#include "detail/libc.h"

#include "detail/atomics.h"
#include "detail/bessel.h"
#include "detail/conversions.h"
#include "detail/integer.h"
#include "detail/maths.h"
#include "detail/memory.h"
#include "detail/packed.h"
#include "detail/rounding.h"
#include "detail/synchronization.h"
#endif
