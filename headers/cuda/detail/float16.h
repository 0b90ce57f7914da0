// Included once for half and once for bfloat16, whose interfaces differ only in their names. The includer defines:
//
//   __Format                       its arithmetic, from float16_format.h
//   __REWARP_TYPE(suffix)          the name of a type, such as __half2_raw
//   __REWARP_NAME(prefix, suffix)  the name of a function, such as __float2half_rn
//   __REWARP_HAS_CONVERSIONS, __REWARP_HAS_OPERATORS and __REWARP_HAS_PAIR_OPERATORS, unless the user turns them off

#define __Half __REWARP_TYPE()
#define __Half2 __REWARP_TYPE(2)

#include "float16_types.h"

#include "float16_functions.h"

#undef __Half
#undef __Half2
#undef __Format
#undef __REWARP_TYPE
#undef __REWARP_NAME
#undef __REWARP_HAS_CONVERSIONS
#undef __REWARP_HAS_OPERATORS
#undef __REWARP_HAS_PAIR_OPERATORS
#undef __REWARP_FROM_BITS
#undef __REWARP_ROUNDED
#undef __REWARP_WIDENED
