#include "backend/registry/registry.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "backend/cpu/backend.h"
#include "backend/reference/backend.h"

namespace rewarp::registry {
namespace {

/// Names that `--backend` reserves.
constexpr std::string_view kAbsent[] = {"ptx", "vulkan", "webgpu", "opencl", "ascendc", "tilelang"};

}  // namespace

std::span<const runtime::Backend* const> backends() {
  static const std::unique_ptr<const runtime::Backend> cpu = cpu::createBackend();
  static const std::unique_ptr<const runtime::Backend> reference = reference::createBackend();
  static const std::array all{cpu.get(), reference.get()};
  return all;
}

const runtime::Backend& findBackend(std::string_view name) {
  if (name == "auto") return *backends().front();
  std::vector<std::string> known;
  for (const runtime::Backend* backend : backends()) {
    if (backend->name() == name) return *backend;
    known.emplace_back(backend->name());
  }
  refuseName(name, known);
}

void refuseName(std::string_view name, std::span<const std::string> known) {
  std::string choices = "choose one of: auto";
  for (const std::string& choice : known) choices += ", " + choice;
  if (std::ranges::count(kAbsent, name) != 0) {
    throw Error(Failure::Unsupported, Diagnostic{.code = "backend_unavailable",
                                                 .message = fmt::format("this rewarp has no `{}` back end", name),
                                                 .suggestedFix = choices});
  }
  throw Error(Failure::BadInput, Diagnostic{.code = "unknown_backend",
                                            .message = fmt::format("there is no back end named `{}`", name),
                                            .suggestedFix = choices});
}

}  // namespace rewarp::registry
