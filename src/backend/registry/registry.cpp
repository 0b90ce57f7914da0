#include "backend/registry/registry.h"

#include <fmt/core.h>

#include <array>

#include "backend/cpu/backend.h"
#include "backend/reference/backend.h"
#include "backend/substitute/backend.h"

namespace rewarp::registry {

std::span<const runtime::Backend* const> backends() {
  static const std::unique_ptr<const runtime::Backend> cpu = substitute::wrap(cpu::createBackend());
  static const std::unique_ptr<const runtime::Backend> reference = reference::createBackend();
  static const std::array all{cpu.get(), reference.get()};
  return all;
}

const runtime::Backend& findBackend(std::string_view name) {
  for (const runtime::Backend* backend : backends()) {
    if (backend->name() == name) return *backend;
  }
  internalError(fmt::format("`{}` is not a native back end", name));
}

}  // namespace rewarp::registry
