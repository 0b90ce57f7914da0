#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "machine/shape.h"
#include "support/diagnostic.h"

/// Shapes from what `nvaccelinfo` and `rocminfo` print, and from rewarp's own JSON.
namespace rewarp::machine {

enum class Tool : uint8_t { Nvaccelinfo, Rocminfo };

const char* nameOf(Tool tool);

struct Capture {
  struct Device {
    std::string label;  ///< Its name, and the one that it is sold under if that differs.
    MachineShape shape;
  };

  std::vector<Device> devices;  ///< Never empty.
  std::vector<Diagnostic> warnings;
};

/// The file is JSON, or the output of `tool`; of either tool if none is given. Throws a BadInput Error with the cause.
Capture readCapture(const std::filesystem::path& path, std::optional<Tool> tool);

/// Whether it is on the PATH.
bool isInstalled(Tool tool);

/// Throws an Unsupported Error if the tool is missing, fails, hangs or finds no GPU.
Capture runTool(Tool tool, std::chrono::duration<double> timeout);

}  // namespace rewarp::machine
