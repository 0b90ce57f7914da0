#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "runtime/backend.h"
#include "runtime/routing.h"

namespace rewarp::registry {

/// A kernel on each of some back ends, which sends a launch to the best of them for its size.
class Router final : public runtime::Pipeline {
 public:
  struct Choice {
    const runtime::Backend* backend = nullptr;
    runtime::Pipeline* pipeline = nullptr;
    std::string reason;
  };
  using Measure = std::function<runtime::Seconds(const Choice&)>;

  /// If none can run the kernel, throws the first one's Error.
  Router(std::span<const runtime::Backend* const> backends, std::shared_ptr<const ir::Program> program, size_t kernel,
         const runtime::CompileOptions& options);

  const Choice& choose(uint64_t bytes, const Measure& measure);
  /// Measures on the launch itself, silently, and then puts back whatever that has changed.
  const Choice& choose(const runtime::Launch& launch);
  /// Before any choice, it is the first back end that can run the kernel, with no reason.
  const Choice& latest() const { return *latest_; }

  runtime::Artifact prepare(const runtime::Launch& launch) override { return choose(launch).pipeline->prepare(launch); }
  void run(const runtime::Launch& launch) override { choose(launch).pipeline->run(launch); }
  std::optional<runtime::Substitution> substitution() const override { return latest().pipeline->substitution(); }

 private:
  struct Entry {
    const runtime::Backend* backend;
    std::unique_ptr<runtime::Pipeline> pipeline;
    std::string obstacle;
  };

  std::shared_ptr<const ir::Program> program_;
  size_t kernel_;
  bool optimize_;
  std::vector<Entry> entries_;
  std::mutex mutex_;
  std::map<uint32_t, Choice> choices_;  ///< By size class.
  Choice first_;
  std::atomic<const Choice*> latest_ = &first_;
};

}  // namespace rewarp::registry
