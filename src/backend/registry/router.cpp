#include "backend/registry/router.h"

#include <algorithm>

#include "ir/binary.h"
#include "support/hash.h"

namespace rewarp::registry {
namespace {

using runtime::Buffer;
using runtime::Seconds;

/// Puts a launch's memory back as it was. It writes only what has changed, as the rest may be read-only.
class Undo {
 public:
  explicit Undo(const runtime::Launch& launch) {
    for (const std::span<const Buffer> buffers : {launch.buffers, launch.globals}) {
      for (const Buffer& buffer : buffers) saved_.push_back({buffer.data, {buffer.data, buffer.data + buffer.size}});
    }
  }
  Undo(const Undo&) = delete;
  Undo& operator=(const Undo&) = delete;
  ~Undo() {
    for (const auto& [data, bytes] : saved_) {
      for (size_t i = 0; i < bytes.size(); ++i) {
        if (data[i] != bytes[i]) data[i] = bytes[i];
      }
    }
  }

 private:
  std::vector<std::pair<std::byte*, std::vector<std::byte>>> saved_;
};

Seconds timeAndUndo(runtime::Pipeline& pipeline, runtime::Launch launch) {
  launch.print = [](std::string_view) {};
  launch.warn = {};
  launch.heap = nullptr;
  return runtime::bestOfRuns([&] {
    const Undo undo(launch);
    return runtime::timeOf([&] { pipeline.run(launch); });
  });
}

}  // namespace

Router::Router(std::span<const runtime::Backend* const> backends, std::shared_ptr<const ir::Program> program,
               size_t kernel, const runtime::CompileOptions& options)
    : program_(std::move(program)), kernel_(kernel), optimize_(options.optimize) {
  std::exception_ptr firstError;
  for (const runtime::Backend* backend : backends) {
    Entry& entry = entries_.emplace_back(Entry{backend});
    entry.obstacle = runtime::obstacleTo(firstError, [&] {
      if (const runtime::DeviceStatus status = backend->status(); !status.available) {
        throw Error(
            Failure::Unsupported,
            Diagnostic{.code = "backend_unavailable", .message = status.description, .suggestedFix = status.remedy});
      }
      entry.pipeline = backend->createPipeline(program_, kernel, options);
    });
  }
  const auto able = std::ranges::find(entries_, "", &Entry::obstacle);
  if (able == entries_.end()) std::rethrow_exception(firstError);
  first_ = {able->backend, able->pipeline.get()};
}

const Router::Choice& Router::choose(uint64_t bytes, const Measure& measure) {
  const std::scoped_lock lock(mutex_);
  Choice& choice = choices_[runtime::sizeClassOf(bytes)];
  if (choice.backend != nullptr) return *(latest_ = &choice);
  std::vector<runtime::Candidate> candidates;
  candidates.reserve(entries_.size());
  for (const Entry& entry : entries_) {
    candidates.push_back({std::string(entry.backend->name()), entry.backend->status().description, entry.obstacle,
                          [&] { return measure({entry.backend, entry.pipeline.get()}); }});
  }
  Hasher kernel;
  kernel.add(ir::encode(*program_)).add(std::to_string(kernel_)).add(optimize_ ? "" : "-O0");
  const runtime::Route route = runtime::chooseRoute(candidates, kernel.digest(), bytes);
  const Entry& chosen = entries_[route.candidate];
  choice = {chosen.backend, chosen.pipeline.get(), route.reason};
  return *(latest_ = &choice);
}

const Router::Choice& Router::choose(const runtime::Launch& launch) {
  uint64_t bytes = 0;
  for (const Buffer& buffer : launch.buffers) bytes += buffer.size;
  return choose(bytes, [&](const Choice& choice) { return timeAndUndo(*choice.pipeline, launch); });
}

}  // namespace rewarp::registry
