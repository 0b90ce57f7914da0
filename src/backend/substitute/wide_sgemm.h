#pragma once

#include "backend/substitute/tiles.h"
#include "blas/routines.h"

namespace rewarp::substitute {

/// Does what blas::Gemm does, if the processor has AVX-512, the output is not narrow and neither factor is transposed.
/// Otherwise it returns false. OpenBLAS packs both factors there, and takes a quarter longer than this, which packs
/// one.
bool tryWideSgemm(int rows, int columns, int depth, float alpha, blas::Factor<float> a, blas::Factor<float> b,
                  float beta, float* c, int pitch, Worker& worker);

}  // namespace rewarp::substitute
