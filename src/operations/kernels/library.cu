// The kernels of rewarp/operations.h. They keep to what every kind of device has: 32-bit arithmetic, barriers that all
// threads reach, and integer atomics. None uses a warp op or waits for another block. No array has 2^31 elements.

#include "elementwise.cuh"
#include "matrix.cuh"
#include "patterns.cuh"
#include "reduce.cuh"
#include "rows.cuh"
#include "sort.cuh"
