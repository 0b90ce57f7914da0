#pragma once

#include <map>
#include <mutex>
#include <tuple>

#include "api/check_call.h"
#include "runtime/routing.h"

namespace rewarp::api {

/// Times one run on a back end.
using Stopwatch = std::function<runtime::Seconds(const Backend&, const std::function<void()>& run)>;

/// What "auto" means: a kernel on every back end that can run it, and which of them each call goes to.
class Router {
 public:
  /// The pipeline stands for the first back end that can run the kernel, the interpreter last. If none can, this throws
  /// the first one's Error.
  static Pipeline compile(const Program& program, std::vector<std::shared_ptr<Backend>> backends,
                          const PipelineOptions& options, Stopwatch stopwatch = {});

  /// Among the same back ends.
  Pipeline compileAnother(const Program& program, const PipelineOptions& options) const;

  /// Throws as checkCall does, unless some back end accepts the call. Returns it as checked for the first that does.
  CheckedCall check(const std::vector<Argument>& arguments, const Policy& policy) const;
  /// The back end for a call that is about to run, and why. It may run the kernel, on copies.
  std::pair<Pipeline::State*, std::string> route(const std::vector<Argument>& arguments, const Policy& policy);

 private:
  struct Entry {
    std::shared_ptr<Backend> backend;
    Pipeline::State* pipeline = nullptr;
    std::string obstacle;
  };

  runtime::Seconds measure(Pipeline::State& pipeline, const std::vector<Argument>& arguments, Policy policy) const;

  std::vector<Entry> entries_;
  std::vector<std::shared_ptr<Pipeline::State>> others_;  ///< All but the pipeline that owns this.
  Stopwatch stopwatch_;
  bool isRepeatable_ = false;
  std::mutex mutex_;
  /// By the size classes of all the arrays and of the resident ones, and by each back end's obstacle.
  std::map<std::tuple<uint32_t, uint32_t, std::vector<std::string>>, runtime::Route> routes_;
};

/// checkCall, or for "auto" Router::check.
CheckedCall checkAnywhere(Pipeline::State& pipeline, const std::vector<Argument>& arguments, const Policy& policy);
/// Whether calls may go to more than one back end.
bool isRouted(const Pipeline::State& pipeline);

/// Whether the kernel may use memory that is not its arguments' arrays, its own or its Program's.
bool followsPointers(const ir::Kernel& kernel);

}  // namespace rewarp::api
