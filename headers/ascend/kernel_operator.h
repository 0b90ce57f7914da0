// A strict model of Ascend C for the vector and cube cores, which runs on the host. See docs/ascend-model.md.
#pragma once

#include "model/buffers.h"
#include "model/copies.h"
#include "model/library.h"
#include "model/vector.h"
