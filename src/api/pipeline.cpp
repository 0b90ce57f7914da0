#include <fmt/core.h>

#include <future>

#include "api/backends.h"
#include "api/problems.h"
#include "api/router.h"
#include "api/staged_call.h"

namespace rewarp {

using namespace api;

namespace {

/// Puts the call's name before whatever goes wrong in `step`.
template <typename Step>
auto named(const std::string& name, const Step& step) {
  try {
    return step();
  } catch (const Error& error) {
    if (name.empty()) throw;
    std::vector<Diagnostic> diagnostics = error.diagnostics();
    for (Diagnostic& diagnostic : diagnostics) diagnostic.message = fmt::format("{}: {}", name, diagnostic.message);
    throw Error(error.failure(), std::move(diagnostics));
  }
}

std::string nameOf(const Call& call, size_t index) {
  return call.policy.label.empty() ? fmt::format("call {}", index) : call.policy.label;
}

/// Where calls go, and why.
struct Destination {
  Destination(Pipeline::State& given, const std::vector<Argument>& arguments, const Policy& policy) : pipeline(&given) {
    if (given.router) std::tie(pipeline, routing) = given.router->route(arguments, policy);
  }

  CheckedCall check(const std::vector<Argument>& arguments, const Policy& policy) const {
    CheckedCall call = checkCall(*pipeline, arguments, policy);
    call.routing = routing;
    return call;
  }

  Pipeline::State* pipeline;
  std::string routing;
};

Report runNow(Pipeline::State& pipeline, const std::vector<Argument>& arguments, const Policy& policy) {
  const Destination destination(pipeline, arguments, policy);
  StagedCall staged(*destination.pipeline, destination.check(arguments, policy));
  staged.run();
  return staged.finish();
}

/// While one call runs on another thread, this one downloads the call before it and uploads the call after.
class Stream {
 public:
  Stream(Pipeline::State& pipeline, const std::function<void(const Report&)>& done)
      : pipeline_(pipeline), done_(done) {}

  void add(const Call& call) {
    Chunk next{nameOf(call, count_++)};
    CheckedCall checked = named(next.name, [&] {
      if (!destination_) destination_.emplace(pipeline_, call.arguments, call.policy);
      return destination_->check(call.arguments, call.policy);
    });
    if (running_.call && running_.call->feeds(checked)) drain();
    next.call =
        named(next.name, [&] { return std::make_unique<StagedCall>(*destination_->pipeline, std::move(checked)); });
    const Chunk ended = wait();
    ending_ = std::async(std::launch::async, &StagedCall::run, next.call.get());
    running_ = std::move(next);
    finish(ended);
  }

  void drain() { finish(wait()); }

 private:
  struct Chunk {
    std::string name;
    std::unique_ptr<StagedCall> call;
  };

  Chunk wait() {
    Chunk chunk = std::exchange(running_, {});
    if (chunk.call) named(chunk.name, [&] { ending_.get(); });
    return chunk;
  }

  void finish(const Chunk& chunk) const {
    if (!chunk.call) return;
    const Report report = named(chunk.name, [&] { return chunk.call->finish(); });
    if (done_) done_(report);
  }

  Pipeline::State& pipeline_;
  const std::function<void(const Report&)>& done_;
  std::optional<Destination> destination_;  ///< That of the first call, for all.
  size_t count_ = 0;
  Chunk running_;
  std::future<void> ending_;
};

}  // namespace

Result<Pipeline> compile(const Program& program, std::shared_ptr<Backend> backend, const PipelineOptions& options) {
  return guard([&] {
    requireAvailable(backend.get());
    return Pipeline(std::make_shared<Pipeline::State>(program, std::move(backend), options, nullptr));
  });
}

const Signature& Pipeline::signature() const { return state_->signature(); }

const std::shared_ptr<Backend>& Pipeline::backend() const { return state_->backend; }

Result<Pipeline> Pipeline::sibling(std::string_view kernel) const {
  return guard([&] {
    const PipelineOptions options{std::string(kernel), state_->optimize, state_->substitute};
    if (isRouted(*state_)) return state_->router->compileAnother(state_->whole, options);
    return Pipeline(std::make_shared<State>(state_->whole, state_->backend, options, state_->globals));
  });
}

Result<> Pipeline::check(const std::vector<Argument>& arguments, const Policy& policy) const {
  return guard([&] { named(policy.label, [&] { checkAnywhere(*state_, arguments, policy); }); });
}

Result<Report> Pipeline::dispatch(const std::vector<Argument>& arguments, const Policy& policy) const {
  return guard([&] { return named(policy.label, [&] { return runNow(*state_, arguments, policy); }); });
}

Result<std::vector<Report>> Pipeline::batch(std::span<const Call> calls) const {
  return guard([&] {
    for (size_t i = 0; i < calls.size(); ++i) {
      named(nameOf(calls[i], i), [&] { checkAnywhere(*state_, calls[i].arguments, calls[i].policy); });
    }
    std::vector<Report> reports;
    reports.reserve(calls.size());
    for (size_t i = 0; i < calls.size(); ++i) {
      reports.push_back(
          named(nameOf(calls[i], i), [&] { return runNow(*state_, calls[i].arguments, calls[i].policy); }));
    }
    return reports;
  });
}

Result<> Pipeline::stream(const std::function<std::optional<Call>()>& next,
                          const std::function<void(const Report&)>& done) const {
  Stream stream(*state_, done);
  const Result<> fed = guard([&] {
    while (const std::optional<Call> call = next()) stream.add(*call);
  });
  // Whatever has started is seen to its end, also after a failure.
  const Result<> drained = guard([&] { stream.drain(); });
  return drained ? fed : drained;
}

Result<> Pipeline::writeGlobal(std::string_view name, std::span<const std::byte> bytes) const {
  return guard([&] { state_->globals->write(name, bytes); });
}

Result<> Pipeline::readGlobal(std::string_view name, std::span<std::byte> bytes) const {
  return guard([&] { state_->globals->read(name, bytes); });
}

}  // namespace rewarp
