#pragma once

#include "intent/affine/piece.h"

namespace rewarp::intent::affine {

/// Changes a piece's indices, one point for one, until it has no constraints and no quotients. Each index then has an
/// extent, and moves the store upwards. This is where threads, blocks and iterations become the axes of a plan.
void makeBox(Piece& piece, Premises& premises);

}  // namespace rewarp::intent::affine
