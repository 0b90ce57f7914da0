#include "backend/catalog/catalog.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "api/backends.h"
#include "api/problems.h"
#include "api/router.h"
#include "backend/ascendc/backend.h"
#include "backend/catalog/bridge.h"
#include "backend/catalog/native.h"
#include "backend/device/driver.h"
#include "backend/opencl/backend.h"
#include "backend/ptx/backend.h"
#include "backend/tilelang/backend.h"
#include "backend/vulkan/backend.h"
#include "backend/webgpu/backend.h"
#include "support/environment.h"

namespace rewarp {

using namespace api;
using catalog::nativeOf;

namespace {

/// The default is first. Every process makes them all, so none may open its device before it is asked about it.
std::vector<std::shared_ptr<Backend>> builtinBackends() {
  return {catalog::cpuBackend(),   catalog::referenceBackend(), nvptx::createBackend(),   vulkan::createBackend(),
          webgpu::createBackend(), opencl::createBackend(),     ascendc::createBackend(), tilelang::createBackend()};
}

struct Entry {
  std::string name;
  std::shared_ptr<Backend> backend;
  std::shared_ptr<const runtime::Backend> bridge;  ///< Null for one that is native.

  const runtime::Backend& native() const { return bridge ? *bridge : *nativeOf(*backend); }
};

Entry entryOf(const std::shared_ptr<Backend>& backend) {
  return {backend->name(), backend, nativeOf(*backend) != nullptr ? nullptr : catalog::createBridge(backend)};
}

std::vector<const runtime::Backend*> nativesOf(const std::vector<Entry>& entries) {
  std::vector<const runtime::Backend*> all(entries.size());
  std::ranges::transform(entries, all.begin(), [](const Entry& entry) { return &entry.native(); });
  return all;
}

std::vector<std::shared_ptr<Backend>> backendsOf(const std::vector<Entry>& entries) {
  std::vector<std::shared_ptr<Backend>> all(entries.size());
  std::ranges::transform(entries, all.begin(), &Entry::backend);
  return all;
}

class Catalog {
 public:
  static Catalog& shared() {
    static Catalog catalog;
    return catalog;
  }

  void add(const std::shared_ptr<Backend>& backend) {
    const std::string name = backend ? backend->name() : "";
    const std::scoped_lock lock(mutex_);
    if (name.empty() || name == "auto" || std::ranges::count(entries_, name, &Entry::name) != 0) {
      refuse(Failure::BadInput, "bad_usage", fmt::format("cannot register a back end named `{}`", name),
             "give it a name that no other has");
    }
    entries_.push_back(entryOf(backend));
    if (device::isOnlyByName(*backend)) return;
    candidates_.push_back(entries_.back());
    const Result<std::shared_ptr<Backend>> onGpu = backend->configure({{"device", "gpu"}});
    onGpus_.push_back(onGpu ? entryOf(*onGpu) : entries_.back());
  }

  /// Software that stands in for a GPU is slower than the cpu back end, so it takes part only where the user names it.
  std::vector<Entry> candidates() {
    const std::scoped_lock lock(mutex_);
    return environmentVariable("REWARP_DEVICE") ? candidates_ : onGpus_;
  }

  std::vector<Entry> entries() {
    const std::scoped_lock lock(mutex_);
    return entries_;
  }

  Entry find(std::string_view name) {
    std::string choices = "choose one of: auto";
    for (const Entry& entry : entries()) {
      if (entry.name == name || name == "auto") return entry;
      choices += ", " + entry.name;
    }
    refuse(Failure::BadInput, "unknown_backend", fmt::format("there is no back end named `{}`", name), choices);
  }

 private:
  Catalog() {
    for (const std::shared_ptr<Backend>& backend : builtinBackends()) add(backend);
  }

  std::mutex mutex_;
  std::vector<Entry> entries_;
  std::vector<Entry> candidates_;
  std::vector<Entry> onGpus_;  ///< The same, each on a GPU.
};

}  // namespace

std::vector<const runtime::Backend*> catalog::all() { return nativesOf(Catalog::shared().entries()); }

std::vector<const runtime::Backend*> catalog::candidates() { return nativesOf(Catalog::shared().candidates()); }

bool catalog::isNative(const runtime::Backend& backend) { return !Catalog::shared().find(backend.name()).bridge; }

const runtime::Backend& catalog::find(std::string_view name) { return Catalog::shared().find(name).native(); }

Result<> registerBackend(const std::shared_ptr<Backend>& backend) {
  return guard([&] { Catalog::shared().add(backend); });
}

std::vector<std::shared_ptr<Backend>> backends() { return backendsOf(Catalog::shared().entries()); }

Result<std::shared_ptr<Backend>> findBackend(std::string_view name, const BackendOptions& options) {
  return guard([&] {
    std::shared_ptr<Backend> backend = Catalog::shared().find(name).backend;
    if (!options.empty()) backend = take(backend->configure(options));
    requireAvailable(backend.get());
    return backend;
  });
}

Result<Pipeline> compile(const Program& program, std::string_view backend, const PipelineOptions& options) {
  return guard([&] {
    if (backend == "auto") return Router::compile(program, backendsOf(Catalog::shared().candidates()), options);
    return take(compile(program, take(findBackend(backend)), options));
  });
}

}  // namespace rewarp
