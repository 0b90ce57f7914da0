#include "runtime/tuned.h"

#include <fmt/core.h>

#include <sstream>

#include "ir/text.h"
#include "runtime/cache.h"
#include "runtime/compiler.h"
#include "support/environment.h"
#include "support/hash.h"

namespace rewarp::runtime {

Tuned::Tuned(std::string_view device, const ir::Program& program, size_t kernel)
    : key_(Hasher()
               .add(compilerIdentity())
               .add(device)
               .add(ir::print(ir::Program{{}, program.globals, {program.kernels[kernel]}}, {.locations = false}))
               .digest()) {}

std::string Tuned::nameOf(Dim3 block) const {
  return hashOf(fmt::format("{} {} {} {}", key_, block.x, block.y, block.z)) + ".tuned";
}

Parameters Tuned::find(Dim3 block) const {
  if (environmentVariable("REWARP_TUNED") == "0") return {};
  const std::optional<Cache::Entry> entry = Cache().find(nameOf(block));
  if (!entry) return {};
  Parameters parameters;
  std::istringstream lines(entry->contents);
  std::string name;
  for (int64_t value = 0; lines >> name >> value;) parameters[name] = value;
  return parameters;
}

void Tuned::keep(Dim3 block, const Parameters& parameters) const {
  std::string lines;
  for (const auto& [name, value] : parameters) lines += fmt::format("{} {}\n", name, value);
  Cache().store(nameOf(block), lines);
}

}  // namespace rewarp::runtime
