#include "api/backends.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "api/builtin_backends.h"
#include "api/problems.h"
#include "backend/registry/registry.h"

namespace rewarp {

using namespace api;

namespace {

class Registry {
 public:
  static Registry& shared() {
    static Registry registry;
    return registry;
  }

  void add(std::shared_ptr<Backend> backend) {
    const std::string name = backend ? backend->name() : "";
    const std::scoped_lock lock(mutex_);
    if (name.empty() || name == "auto" || std::ranges::count(backends_, name, &Backend::name) != 0) {
      refuse(Failure::BadInput, "bad_usage", fmt::format("cannot register a back end named `{}`", name),
             "give it a name that no other has");
    }
    backends_.push_back(std::move(backend));
  }

  std::vector<std::shared_ptr<Backend>> all() {
    const std::scoped_lock lock(mutex_);
    return backends_;
  }

 private:
  Registry() {
    for (std::shared_ptr<Backend>& backend : createBuiltinBackends()) add(std::move(backend));
  }

  std::mutex mutex_;
  std::vector<std::shared_ptr<Backend>> backends_;
};

}  // namespace

void api::requireAvailable(const Backend* backend) {
  if (backend == nullptr)
    refuse(Failure::BadInput, "unknown_backend", "the back end is null", "take one from findBackend");
  const Result<std::string> device = backend->device();
  if (device) return;
  refuse(Failure::Unsupported, "backend_unavailable",
         fmt::format("the {} back end cannot run: {}", backend->name(), device.error().message),
         device.error().suggestedFix);
}

Result<std::unique_ptr<DeviceMemory>> Backend::allocate(uint64_t /*size*/) {
  return Problem{Problem::Kind::Unsupported, "backend_unavailable",
                 fmt::format("the {} back end cannot allocate memory", name()),
                 "override Backend::allocate, or set Capabilities::usesHostMemory"};
}

Result<> registerBackend(std::shared_ptr<Backend> backend) {
  return guard([&] { Registry::shared().add(std::move(backend)); });
}

std::vector<std::shared_ptr<Backend>> backends() { return Registry::shared().all(); }

Result<std::shared_ptr<Backend>> findBackend(std::string_view name) {
  return guard([&] {
    std::vector<std::string> known;
    for (const std::shared_ptr<Backend>& backend : backends()) {
      if (known.emplace_back(backend->name()) != name && name != "auto") continue;
      requireAvailable(backend.get());
      return backend;
    }
    registry::refuseName(name, known);
  });
}

}  // namespace rewarp
