#include "port/capture/saved_launch.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/binary.h"
#include "ir/walk.h"
#include "port/capture/argument_reader.h"
#include "port/contract/accesses.h"
#include "port/spec/npy.h"
#include "support/files.h"
#include "support/hash.h"

namespace rewarp::port {
namespace {

namespace fs = std::filesystem;

std::string hashOfElements(const Tensor& tensor) {
  std::string bytes(tensor.type.count() * sizeOf(tensor.type.dtype), '\0');
  tensor.gather(reinterpret_cast<std::byte*>(bytes.data()));
  return hashOf(bytes);
}

YAML::Node listOf(const auto& numbers) {
  YAML::Node list = flowList();
  for (const auto number : numbers) list.push_back(number);
  return list;
}

class SpecWriter {
 public:
  /// Changes the program, so that it fits the spec.
  SpecWriter(ir::Program& program, const runtime::Launch& launch, const FindPointee& find)
      : program_(program), kernel_(program.kernels.front()), launch_(launch), reader_(find) {
    spec_["version"] = 1;
    spec_["source"]["files"] = listOf(std::array{SavedLaunch::kProgram});
    spec_["launch"]["grid"] = listOf(std::array{launch.grid.x, launch.grid.y, launch.grid.z});
    spec_["launch"]["block"] = listOf(std::array{launch.block.x, launch.block.y, launch.block.z});
    spec_["launch"]["shared_memory"] = launch.dynamicSharedBytes;
    const std::vector<YAML::Node> arguments = readParameters();
    for (size_t i = 0; i < program.globals.size(); ++i) addGlobal(i);
    addMemory();
    for (size_t i = 0; i < arguments.size(); ++i) addParameter(kernel_.parameters[i], arguments[i]);
    for (const std::string& name : reader_.strayPointers()) {
      assume(fmt::format("the kernel does not follow `{}`, which led to memory that is not a tensor's", name));
    }
  }

  const std::vector<Tensor>& tensors() const { return memory_.tensors; }
  std::string text() const { return YAML::Dump(spec_) + "\n"; }

 private:
  void assume(const std::string& sentence) { spec_["assumptions"].push_back(sentence); }

  std::vector<YAML::Node> readParameters() {
    for (ir::Parameter& parameter : kernel_.parameters) parameter.name = reader_.claimName(parameter.name);
    std::vector<YAML::Node> values;
    for (size_t i = 0; i < kernel_.parameters.size(); ++i) {
      const ir::Parameter& parameter = kernel_.parameters[i];
      const auto* bytes = static_cast<const std::byte*>(launch_.arguments[i]);
      values.push_back(reader_.read(parameter.name, layoutOf(kernel_, parameter), bytes));
    }
    return values;
  }

  void addParameter(const ir::Parameter& parameter, const YAML::Node& value) {
    if (value.IsScalar() && layoutOf(kernel_, parameter).fields.front().indirections == 0) {
      spec_["symbols"][parameter.name] = value;
    } else if (!value.IsScalar() || value.Scalar() != parameter.name) {
      spec_["arguments"][parameter.name] = value;
    }
  }

  /// A variable's present value becomes its first, unless it holds addresses, which only a spec can give.
  void addGlobal(size_t index) {
    ir::Global& global = program_.globals[index];
    if (global.space == ir::Global::Space::Literal || !global.relocations.empty()) return;
    const runtime::Buffer& storage = launch_.globals[index];
    const auto isPointer = [](const ir::Field& field) { return field.indirections != 0; };
    const auto names = [&](const ir::Op& op) {
      return op.opcode == ir::Opcode::GlobalAddress && op.immediate == index;
    };
    if (std::ranges::any_of(global.layout.fields, isPointer) && ir::anyOp(kernel_, kernel_.body, names)) {
      global.name = reader_.claimName(global.name);
      spec_["arguments"][global.name] = reader_.read(global.name, global.layout, storage.data);
    } else {
      const auto* bytes = reinterpret_cast<const uint8_t*>(storage.data);
      global.initializer.assign(bytes, bytes + storage.size);
    }
  }

  void addMemory() {
    // An atomic on 8 or 16 bits is often a compare-and-swap of the word around it.
    const auto swaps = [](const ir::Op& op) { return op.opcode == ir::Opcode::AtomicCas; };
    memory_ = describeMemory(reader_.pointers(), ir::anyOp(kernel_, kernel_.body, swaps));
    std::vector<std::optional<Access>> access(tensors().size());
    for (size_t i = 0; i < memory_.places.size(); ++i) {
      const auto [tensor, element] = memory_.places[i];
      const std::string& name = tensors()[tensor].name;
      reader_.respell(i, element == 0 ? name : fmt::format("{} + {}", name, element));
      const Access own = accessThrough(reader_.pointers()[i]);
      access[tensor] = access[tensor].value_or(own) == own ? own : Access::ReadWrite;
    }
    for (size_t i = 0; i < access.size(); ++i) addTensor(tensors()[i], *access[i]);
    for (const size_t first : memory_.cut) {
      assume(fmt::format("pointers into the buffer of `{}`, which differ in type or alignment, keep to their own parts",
                         tensors()[first].name));
    }
  }

  void addTensor(const Tensor& tensor, Access access) {
    YAML::Node node;
    node.SetStyle(YAML::EmitterStyle::Flow);
    node["dtype"] = std::string(nameOf(tensor.type.dtype));
    node["shape"] = listOf(tensor.type.shape);
    if (!tensor.type.isContiguous()) node["stride"] = listOf(tensor.type.strides);
    node["access"] = std::string(nameOf(access));
    node["init"]["file"] = fmt::format("inputs/{}.npy", tensor.name);
    if (std::ranges::count(tensors(), tensor.data, &Tensor::data) > 1) {
      node["alias_group"] = std::ranges::find(tensors(), tensor.data, &Tensor::data)->name;
    }
    spec_["tensors"][tensor.name] = node;
  }

  Access accessThrough(const SeenPointer& pointer) const {
    const auto parameter = std::ranges::find(kernel_.parameters, pointer.name, &ir::Parameter::name);
    return parameter == kernel_.parameters.end() ? Access::ReadWrite : access_[parameter - kernel_.parameters.begin()];
  }

  ir::Program& program_;
  ir::Kernel& kernel_;
  const runtime::Launch& launch_;
  const std::vector<Access> access_ = Accesses(kernel_).suggestAccess();
  ArgumentReader reader_;
  YAML::Node spec_;
  SavedMemory memory_;
};

}  // namespace

SavedLaunch::SavedLaunch(const fs::path& folder, ir::Program program, const runtime::Launch& launch,
                         const FindPointee& find)
    : folder_(folder) {
  const SpecWriter spec(program, launch, find);
  tensors_ = spec.tensors();
  fs::remove_all(folder / kResults);
  fs::remove_all(folder / "inputs");
  createDirectories(folder / "inputs");
  for (const Tensor& tensor : tensors_) {
    writeNpy(folder / "inputs" / (tensor.name + ".npy"), tensor);
    hashes_.push_back(hashOfElements(tensor));
  }
  writeFile(folder / kProgram, ir::encode(program));
  writeFile(folder / kSpec, spec.text());
}

void SavedLaunch::addResults() const {
  const TemporaryDirectory draft(folder_);
  createDirectories(draft.path() / kResults);
  for (size_t i = 0; i < tensors_.size(); ++i) {
    if (hashOfElements(tensors_[i]) == hashes_[i]) continue;
    writeNpy(draft.path() / kResults / (tensors_[i].name + ".npy"), tensors_[i]);
  }
  fs::rename(draft.path() / kResults, folder_ / kResults);
}

}  // namespace rewarp::port
