#pragma once

/// The whole API; docs/library.md is its manual.

#include "rewarp/backend.h"
#include "rewarp/builder.h"
#include "rewarp/compiler.h"
#include "rewarp/conformance.h"
#include "rewarp/operations.h"
#include "rewarp/pipeline.h"
#include "rewarp/plan.h"
#include "rewarp/program.h"
#include "rewarp/ptx.h"
#include "rewarp/view.h"
