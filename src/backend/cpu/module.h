#pragma once

#include <memory>

#include "backend/cpu/execution.h"
#include "backend/cpu/tuning.h"
#include "backend/cpu/variant.h"
#include "ir/program.h"
#include "runtime/backend.h"

namespace rewarp::cpu {

/// One variant of a kernel, loaded from the cache, and compiled into it first if need be.
class Module {
 public:
  Module(const ir::Program& program, size_t kernel, const Variant& variant, bool optimize, const Settings& settings);

  const Variant& variant() const { return variant_; }
  const Settings& settings() const { return settings_; }
  const Code& code() const { return code_; }
  const runtime::Artifact& artifact() const { return artifact_; }

 private:
  struct Unload {
    void operator()(void* library) const;
  };

  void* symbol(const char* name) const;

  Variant variant_;
  Settings settings_;
  runtime::Artifact artifact_;
  std::unique_ptr<void, Unload> library_;
  Code code_;
};

}  // namespace rewarp::cpu
