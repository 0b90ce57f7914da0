#include "backend/ascendc/project/case.h"

#include <fmt/core.h>

#include "backend/ascendc/project/operator.h"
#include "support/files.h"

namespace rewarp::ascendc {
namespace {

std::string describe(const Operator::Parameter& parameter, const Case::Argument& argument) {
  if (argument.memory) {
    return fmt::format("tensor {} {} {} {}\n", parameter.name, *argument.memory, argument.offset, argument.size);
  }
  if (argument.bytes.empty()) return "";
  std::string text = "value " + parameter.name;
  for (const char byte : argument.bytes) text += fmt::format(" {:02x}", static_cast<uint8_t>(byte));
  return text + "\n";
}

}  // namespace

void writeCase(const Operator& op, const Case& launch, const std::filesystem::path& folder) {
  createDirectories(folder);
  std::string text = fmt::format("geometry {} {} {} {} {} {} {}\n", launch.grid.x, launch.grid.y, launch.grid.z,
                                 launch.block.x, launch.block.y, launch.block.z, launch.sharedBytes);
  for (size_t i = 0; i < launch.memories.size(); ++i) {
    text += fmt::format("memory {}\n", launch.memories[i].size());
    writeFile(folder / fmt::format("memory{}.bin", i), launch.memories[i]);
  }
  for (size_t i = 0; i < launch.arguments.size(); ++i) text += describe(op.parameters[i], launch.arguments[i]);
  for (const Case::Answer& answer : launch.answers) {
    const std::string& name = op.parameters[answer.argument].name;
    text += fmt::format("expect {} {} {} {}\n", name, nameOf(answer.type), answer.atol, answer.rtol);
    writeFile(folder / (name + ".expected.bin"), answer.bytes);
  }
  writeFile(folder / "launch.txt", text);
}

std::string readResult(const std::filesystem::path& folder, size_t memory) {
  return readFile(folder / fmt::format("result{}.bin", memory));
}

}  // namespace rewarp::ascendc
