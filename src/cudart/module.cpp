#include "cudart/module.h"

#include <algorithm>

#include "cudart/allocator.h"
#include "cudart/state.h"

namespace rewarp::cudart {

Module::Module(const void* binary) : binary_(ir::binaryAt(binary), "<device code>"), placed_(declared().size()) {
  for (size_t i = 0; i < declared().size(); ++i) variables_.emplace(declared()[i].symbol, i);
}

std::optional<ir::Program> Module::decode(std::string_view kernelSymbol) const {
  const auto found = std::ranges::find(binary_.symbols(), kernelSymbol);
  if (found == binary_.symbols().end()) return std::nullopt;
  ir::Program program = binary_.declarations();
  program.kernels.push_back(binary_.kernel(found - binary_.symbols().begin()));
  return program;
}

std::optional<size_t> Module::findVariable(std::string_view symbol) const {
  const auto found = variables_.find(symbol);
  return found == variables_.end() ? std::nullopt : std::optional(found->second);
}

void Module::place(size_t variable, std::byte* standIn) {
  const ir::Global& global = declared()[variable];
  auto lock = lockState();
  if (global.space != ir::Global::Space::Device || placed_[variable] != nullptr || globals_) return;
  runtime::Globals::initialize(global, placed_[variable] = standIn);
  lock.unlock();
  adopt({standIn, global.size, MemoryKind::Variable, global.name});
}

std::span<const runtime::Buffer> Module::globals() {
  const auto lock = lockState();
  if (!globals_) globals_.emplace(binary_.declarations(), placed_);
  return globals_->buffers();
}

void Module::reset() {
  for (size_t i = 0; i < placed_.size(); ++i) {
    if (placed_[i] != nullptr) {
      std::fill_n(placed_[i], declared()[i].size, std::byte{});
      runtime::Globals::initialize(declared()[i], placed_[i]);
    } else if (globals_) {
      release(globals_->buffers()[i].data);
    }
  }
  globals_.reset();
}

}  // namespace rewarp::cudart
