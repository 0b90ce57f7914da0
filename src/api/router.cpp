#include "api/router.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/provenance.h"
#include "api/backends.h"
#include "api/problems.h"
#include "api/program.h"
#include "api/resident.h"
#include "api/snapshot.h"
#include "api/staged_call.h"
#include "ir/walk.h"
#include "support/hash.h"

namespace rewarp::api {

namespace {

/// They tie all its kernels to one back end.
bool hasVariables(const Program& program) {
  return std::ranges::any_of(irOf(program).globals,
                             [](const ir::Global& global) { return global.space != ir::Global::Space::Literal; });
}

}  // namespace

CheckedCall checkAnywhere(Pipeline::State& pipeline, const std::vector<Argument>& arguments, const Policy& policy) {
  return pipeline.router ? pipeline.router->check(arguments, policy) : checkCall(pipeline, arguments, policy);
}

bool isRouted(const Pipeline::State& pipeline) { return pipeline.router && !hasVariables(pipeline.whole); }

bool followsPointers(const ir::Kernel& kernel) {
  const analysis::Provenance provenance(kernel);
  return ir::anyOp(kernel, kernel.body, [&](const ir::Op& op) {
    if (op.opcode == ir::Opcode::Allocate || op.opcode == ir::Opcode::Free) return true;
    return op.has(ir::Reads | ir::Writes) &&
           std::ranges::count(provenance.of(op.operands[0]), analysis::Object::Kind::Unknown,
                              &analysis::Object::kind) != 0;
  });
}

Pipeline Router::compile(const Program& program, std::vector<std::shared_ptr<Backend>> backends,
                         const PipelineOptions& options, Stopwatch stopwatch) {
  const auto interpreter = std::ranges::find(backends, runtime::kInterpreter, &Backend::name);
  if (interpreter != backends.end()) std::rotate(interpreter, interpreter + 1, backends.end());
  const auto router = std::make_shared<Router>();
  router->stopwatch_ = std::move(stopwatch);
  std::shared_ptr<Pipeline::State> first;
  std::exception_ptr firstError;
  for (const std::shared_ptr<Backend>& backend : backends) {
    Entry& entry = router->entries_.emplace_back(Entry{backend});
    if (first && hasVariables(program)) {
      entry.obstacle = fmt::format("the Program's variables are on {}", first->backend->name());
      continue;
    }
    entry.obstacle = runtime::obstacleTo(firstError, [&] {
      requireAvailable(backend.get());
      const auto pipeline = std::make_shared<Pipeline::State>(program, backend, options, nullptr);
      entry.pipeline = pipeline.get();
      (first ? router->others_.emplace_back() : first) = pipeline;
    });
  }
  if (!first) std::rethrow_exception(firstError);
  router->isRepeatable_ = !followsPointers(irOf(first->program).kernels[0]);
  first->router = router;
  return Pipeline(first);
}

Pipeline Router::compileAnother(const Program& program, const PipelineOptions& options) const {
  std::vector<std::shared_ptr<Backend>> backends;
  backends.reserve(entries_.size());
  for (const Entry& entry : entries_) backends.push_back(entry.backend);
  return compile(program, std::move(backends), options, stopwatch_);
}

CheckedCall Router::check(const std::vector<Argument>& arguments, const Policy& policy) const {
  std::exception_ptr firstError;
  std::optional<CheckedCall> call;
  for (const Entry& entry : entries_) {
    if (entry.pipeline != nullptr)
      runtime::obstacleTo(firstError, [&] { call = checkCall(*entry.pipeline, arguments, policy); });
    if (call) return *std::move(call);
  }
  std::rethrow_exception(firstError);
}

std::pair<Pipeline::State*, std::string> Router::route(const std::vector<Argument>& arguments, const Policy& policy) {
  std::exception_ptr firstError;
  std::vector<std::string> obstacles;
  for (const Entry& entry : entries_) {
    const auto check = [&] { checkCall(*entry.pipeline, arguments, policy); };
    obstacles.push_back(entry.pipeline != nullptr ? runtime::obstacleTo(firstError, check) : entry.obstacle);
  }
  if (std::ranges::none_of(obstacles, &std::string::empty)) std::rethrow_exception(firstError);

  uint64_t bytes = 0;
  uint64_t residentBytes = 0;
  for (const Argument& argument : arguments) {
    const Array* array = arrayOf(argument);
    bytes += array != nullptr ? array->bytes.size() : 0;
    residentBytes += std::holds_alternative<Resident>(argument.content) ? array->bytes.size() : 0;
  }
  const std::tuple key{runtime::sizeClassOf(bytes), runtime::sizeClassOf(residentBytes), obstacles};

  const std::scoped_lock lock(mutex_);
  auto known = routes_.find(key);
  if (known == routes_.end()) {
    std::vector<runtime::Candidate> candidates;
    for (const Entry& entry : entries_) {
      auto& candidate =
          candidates.emplace_back(runtime::Candidate{entry.backend->name(), "", obstacles[candidates.size()]});
      if (!candidate.obstacle.empty() || !isRepeatable_) continue;
      candidate.device = take(entry.backend->device());
      candidate.measure = [&] { return measure(*entry.pipeline, arguments, policy); };
    }
    const Pipeline::State& any = *std::ranges::find_if(entries_, &Entry::pipeline)->pipeline;
    const std::string kernel = hashOf(fmt::format("{} {} {}", any.optimize, std::get<1>(key), any.program.encode()));
    known = routes_.emplace(key, runtime::chooseRoute(candidates, kernel, bytes)).first;
  }
  return {entries_[known->second.candidate].pipeline, known->second.reason};
}

/// The time includes the copies of plain arrays, and not those of Residents, which are warm from the second call on.
runtime::Seconds Router::measure(Pipeline::State& pipeline, const std::vector<Argument>& arguments,
                                 Policy policy) const {
  policy.print = [](std::string_view) {};
  return runtime::bestOfRuns([&] {
    const Snapshot snapshot(arguments);
    std::vector<Argument> copies = snapshot[arguments];
    std::map<const Resident::State*, Resident> residents;
    for (size_t i = 0; i < arguments.size(); ++i) {
      const auto* original = std::get_if<Resident>(&arguments[i].content);
      if (original == nullptr || original->array().bytes.empty()) continue;
      const Resident& copy = residents.try_emplace(&original->state(), snapshot[original->array()]).first->second;
      if (Transfers ignored; !pipeline.capabilities.usesHostMemory)
        copy.state().useOn(pipeline.backend, false, ignored);
      copies[i] = copy;
    }
    const auto run = [&] {
      StagedCall staged(pipeline, checkCall(pipeline, copies, policy));
      staged.run();
      staged.finish();
    };
    return stopwatch_ ? stopwatch_(*pipeline.backend, run) : runtime::timeOf(run);
  });
}

}  // namespace rewarp::api
