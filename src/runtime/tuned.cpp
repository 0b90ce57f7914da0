#include "runtime/tuned.h"

#include <fmt/core.h>

#include <map>
#include <sstream>

#include "ir/text.h"
#include "ir/walk.h"
#include "runtime/cache.h"
#include "runtime/compiler.h"
#include "support/environment.h"
#include "support/hash.h"

namespace rewarp::runtime {
namespace {

/// The same text whatever else the file holds, which decides the numbers of its variables and the names of its
/// literals.
std::string codeOf(const ir::Program& program, size_t kernel) {
  ir::Program alone{.kernels = {program.kernels[kernel]}};
  ir::Kernel& code = alone.kernels.front();
  std::map<uint64_t, uint64_t> numbers;
  ir::walk(code, code.body, [&](ir::OpId id) {
    ir::Op& op = code[id];
    if (op.opcode != ir::Opcode::GlobalAddress) return;
    const ir::Global& global = program.globals[op.immediate];
    const auto [number, isNew] = numbers.try_emplace(op.immediate, numbers.size());
    if (isNew) alone.globals.push_back({.space = global.space, .size = global.size});
    op.immediate = number->second;
  });
  return ir::print(alone, {.locations = false});
}

}  // namespace

Tuned::Tuned(std::string_view device, const ir::Program& program, size_t kernel)
    : key_(Hasher().add(compilerIdentity()).add(device).add(codeOf(program, kernel)).digest()) {}

std::string Tuned::nameOf(Dim3 block) const {
  return hashOf(fmt::format("{} {} {} {}", key_, block.x, block.y, block.z)) + ".tuned";
}

Parameters Tuned::find(Dim3 block) const {
  return environmentVariable("REWARP_TUNED") == "0" ? Parameters() : read(block);
}

Parameters Tuned::read(Dim3 block) const {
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
  Cache().storeOrThrow(nameOf(block), lines);
}

void Tuned::replace(Dim3 block, std::span<const Tunable> searched, Parameters best) const {
  Parameters others = read(block);
  for (const Tunable& tunable : searched) others.erase(tunable.name);
  best.merge(others);
  keep(block, best);
}

}  // namespace rewarp::runtime
