#pragma once

#include <string_view>

/// The files of python/.
namespace rewarp::tilelang::texts {

#include "texts.inc"

}  // namespace rewarp::tilelang::texts
