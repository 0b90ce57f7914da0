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

// On a function that rewarp lacks, so that a use of it fails the build.
#define __REWARP_UNSUPPORTED(reason) __attribute__((unavailable("rewarp does not support " reason)))
