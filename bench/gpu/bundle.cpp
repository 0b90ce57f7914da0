#include "bundle.h"

#include <fmt/core.h>

#include <set>

#include "api/types.h"
#include "ir/binary.h"
#include "port/spec/source.h"
#include "support/files.h"
#include "support/process.h"

namespace rewarp::bench {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const fs::path& folder, const std::string& reason) {
  throw Error(Failure::BadInput, Diagnostic{.code = "bad_usage", .message = folder.string() + ": " + reason});
}

void addCase(const fs::path& from, const fs::path& to, const std::string& arch) {
  const port::Spec spec = port::loadSpec(from / "spec.yaml");
  const runtime::LoadedProgram loaded = port::loadSource(spec.source);
  const ir::Program& program = *loaded.program;
  createDirectories(to);
  writeFile(to / "program.rwp",
            ir::encode({program.files, program.globals, {program.kernels[port::selectKernel(spec.source, loaded)]}}));
  for (const char* name : {"spec.yaml", "reference.py"}) {
    if (exists(from / name)) writeFile(to / name, readFile(from / name));
  }

  std::vector<std::string> command{"nvcc", "-O3", "-ptx", "-arch=" + arch, spec.source.files[0], "-o", to / "nvcc.ptx"};
  for (const fs::path& directory : spec.source.includeDirs) command.push_back("-I" + directory.string());
  for (const std::string& define : spec.source.defines) command.push_back("-D" + define);
  if (const ProcessResult result = runProcess(command); !result.succeeded()) fail(from, "nvcc fails: " + result.errors);
}

}  // namespace

Contest::Contest(const fs::path& folder, nvptx::Gpu& gpu)
    : binding(port::loadSpec(folder / "spec.yaml"), runtime::loadProgram(folder / "program.rwp").program, 0),
      workload((binding.requireComplete(), port::Workload::ofSpec(binding, {}))) {
  for (const port::Tensor& tensor : workload->tensors)
    tensors_.push_back(gpu.allocate(std::max<uint64_t>(tensor.type.bytes(), 1)));
  if (!binding.variables().empty()) fail(folder, "the spec sets a variable, and nvcc's build has its own");
  for (const runtime::Buffer& global : workload->globals.buffers()) {
    globalBindings_.push_back({.memory = globals_.emplace_back(gpu.allocate(global.size)).get(), .size = global.size});
    globals_.back()->write(0, {global.data, global.size});
  }
  for (size_t i = 0; i < binding.kernel().parameters.size(); ++i) {
    const ir::Parameter& parameter = binding.kernel().parameters[i];
    if (const std::optional<size_t> tensor = binding.tensorAt(i)) {
      arguments_.push_back({.memory = tensors_[*tensor].get(), .size = workload->tensors[*tensor].type.bytes()});
      continue;
    }
    if (!binding.tensorsOfParameter(i).empty()) fail(folder, "`" + parameter.name + "` holds pointers");
    arguments_.push_back({.host = static_cast<std::byte*>(const_cast<void*>(workload->launch.arguments[i])),
                          .size = parameter.aggregateSize != 0 ? parameter.aggregateSize
                                                               : sizeOf(binding.kernel().typeOf(parameter.value))});
  }
  launch = {.grid = api::toExtent(workload->launch.grid),
            .block = api::toExtent(workload->launch.block),
            .sharedBytes = workload->launch.dynamicSharedBytes,
            .arguments = arguments_,
            .globals = globalBindings_};
}

void Contest::reset() const {
  for (size_t i = 0; i < tensors_.size(); ++i)
    tensors_[i]->write(0, {workload->tensors[i].data, workload->tensors[i].type.bytes()});
}

port::Tensors Contest::download() const {
  port::Tensors copy = workload->tensors.clone();
  for (size_t i = 0; i < tensors_.size(); ++i) tensors_[i]->read(0, {copy[i].data, copy[i].type.bytes()});
  return copy;
}

nvptx::Settings settingsOf(const fs::path& bundle) {
  return {.architecture = &nvptx::findArchitecture(readFile(bundle / "arch")), .store = bundle / "store"};
}

void prepare(const fs::path& bundle, const std::string& arch, std::span<const std::string> folders) {
  const std::unique_ptr<nvptx::Gpu> model = nvptx::createModel(nvptx::findArchitecture(arch));
  // That folder makes the bundle the copy's installation, so it cannot find a compiler by accident.
  createDirectories(bundle / "share/rewarp");
  fs::copy_file("/proc/self/exe", bundle / "gpu_race", fs::copy_options::overwrite_existing);
  writeFile(bundle / "arch", arch);
  std::set<fs::path> cases;
  for (const std::string& folder : folders) {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
      if (entry.path().filename() == "spec.yaml") cases.insert(entry.path().parent_path());
    }
  }
  if (cases.empty()) fail(folders[0], "there is no case");
  for (const fs::path& from : cases) {
    const fs::path to = bundle / "cases" / canonical(from).filename();
    addCase(from, to, arch);
    const Contest contest(to, *model);
    createKernel(*model, settingsOf(bundle), contest.binding.sharedProgram(), true, true)->prepare(contest.launch);
    fmt::print("prepared {}\n", to.filename().string());
  }
}

}  // namespace rewarp::bench
