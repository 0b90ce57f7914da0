#pragma once

#include "cuda_awbarrier_primitives.h"
#include "cuda_pipeline_primitives.h"
