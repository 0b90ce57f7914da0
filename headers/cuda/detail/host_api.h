// What lets the host API's headers be read as C or as C++.
#pragma once

#ifdef __cplusplus
#define __REWARP_BEGIN_C extern "C" {
#define __REWARP_END_C }
#define __REWARP_DEFAULT(value) = value
#else
#define __REWARP_BEGIN_C
#define __REWARP_END_C
#define __REWARP_DEFAULT(value)
#endif

// In a unit with a default stream for each thread, a call links to its twin, which takes the null stream as that one.
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define __REWARP_PRAGMA(text) _Pragma(#text)
#define __REWARP_STREAM_CALL(name) __REWARP_PRAGMA(redefine_extname name name##_ptsz)
#include "host_stream_calls.def"
#undef __REWARP_STREAM_CALL
#endif

// On a function that rewarp lacks, so that a use of it fails the build. The device's pass allows it, so that the
// kernels of a file with such host code can still be read.
#ifdef __CUDA_ARCH__
#define __REWARP_UNSUPPORTED(reason)
#else
#define __REWARP_UNSUPPORTED(reason) __attribute__((unavailable("rewarp does not support " reason)))
#endif

// Declares such a function, with any parameters.
#ifdef __cplusplus
#define __REWARP_LACKS(Result, name, reason) Result name(...) __REWARP_UNSUPPORTED(reason);
#else
#define __REWARP_LACKS(Result, name, reason) Result name(void*, ...) __REWARP_UNSUPPORTED(reason);
#endif
