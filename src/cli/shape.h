#pragma once

#include <cstdint>
#include <string>

#include "cli/console.h"

namespace rewarp::cli {

struct ShapeFlags {
  // Where the shape comes from.
  std::string file;
  bool rocm = false;
  std::string backend;
  std::string npuArch;
  std::string device;
  double timeout = 20;

  std::string op = "attention";
  std::string dtype = "fp64";
  uint32_t headDimension = 0;  ///< 0 if it is not given.
  std::string model = "openacc";
  std::string output;
};

int measureShape(const ShapeFlags& flags, Console& console);
int deriveFromShape(const ShapeFlags& flags, Console& console);
int generateFromShape(const ShapeFlags& flags, Console& console);
int contributeShape(const ShapeFlags& flags, Console& console);

}  // namespace rewarp::cli
