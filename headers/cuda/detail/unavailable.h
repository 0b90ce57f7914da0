// Declares what one of CUDA's libraries has and rewarp lacks, so that a use fails the build with its name and line.
#pragma once

#if __has_attribute(unavailable)
#define __REWARP_UNAVAILABLE __attribute__((unavailable("rewarp does not implement it")))
#else
#define __REWARP_UNAVAILABLE __attribute__((deprecated("rewarp does not implement it")))
#endif

#ifdef __cplusplus
#define __REWARP_LEFT_OUT(Result, name) Result name(...) __REWARP_UNAVAILABLE;
#else
#define __REWARP_LEFT_OUT(Result, name) Result name() __REWARP_UNAVAILABLE;
#endif
