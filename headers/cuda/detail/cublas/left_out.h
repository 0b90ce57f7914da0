// The routines of cuBLAS that rewarp lacks.
#pragma once

#include "../unavailable.h"

#define __REWARP_ONE(name) __REWARP_LEFT_OUT(cublasStatus_t, cublas##name)
#define __REWARP_REAL(name) __REWARP_ONE(S##name) __REWARP_ONE(D##name)
#define __REWARP_COMPLEX(name) __REWARP_ONE(C##name) __REWARP_ONE(Z##name)
#define __REWARP_ALL(name) __REWARP_REAL(name) __REWARP_COMPLEX(name)

// clang-format off
__REWARP_COMPLEX(rot) __REWARP_ONE(Csrot) __REWARP_ONE(Zdrot) __REWARP_COMPLEX(rotg) __REWARP_REAL(rotm)
__REWARP_REAL(rotmg) __REWARP_COMPLEX(symv) __REWARP_COMPLEX(syr) __REWARP_COMPLEX(syr2)

// Banded and packed matrices.
__REWARP_ALL(gbmv) __REWARP_ALL(tbmv) __REWARP_ALL(tbsv) __REWARP_ALL(tpmv) __REWARP_ALL(tpsv) __REWARP_ALL(tpttr)
__REWARP_ALL(trttp) __REWARP_REAL(sbmv) __REWARP_REAL(spmv) __REWARP_REAL(spr) __REWARP_REAL(spr2)
__REWARP_COMPLEX(hbmv) __REWARP_COMPLEX(hpmv) __REWARP_COMPLEX(hpr) __REWARP_COMPLEX(hpr2)

__REWARP_ALL(gemvBatched) __REWARP_ALL(gemvStridedBatched) __REWARP_ALL(syrkx) __REWARP_COMPLEX(herkx)
__REWARP_COMPLEX(gemm3m) __REWARP_REAL(gemmGroupedBatched)

// Factorisations.
__REWARP_ALL(getrfBatched) __REWARP_ALL(getriBatched) __REWARP_ALL(getrsBatched) __REWARP_ALL(matinvBatched)
__REWARP_ALL(geqrfBatched) __REWARP_ALL(gelsBatched)

// Mixed precision, but for the general products.
__REWARP_ONE(AsumEx) __REWARP_ONE(AxpyEx) __REWARP_ONE(CopyEx) __REWARP_ONE(DotEx) __REWARP_ONE(DotcEx)
__REWARP_ONE(IamaxEx) __REWARP_ONE(IaminEx) __REWARP_ONE(Nrm2Ex) __REWARP_ONE(RotEx) __REWARP_ONE(ScalEx)
__REWARP_ONE(SwapEx) __REWARP_ONE(CgemmEx) __REWARP_ONE(CherkEx) __REWARP_ONE(CsyrkEx)

__REWARP_ONE(LoggerConfigure) __REWARP_ONE(SetLoggerCallback) __REWARP_ONE(GetLoggerCallback)
__REWARP_ONE(SetSmCountTarget) __REWARP_ONE(GetSmCountTarget)
// clang-format on

#undef __REWARP_ONE
#undef __REWARP_REAL
#undef __REWARP_COMPLEX
#undef __REWARP_ALL
