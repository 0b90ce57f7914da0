#include "cudart/first_launch.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "cudart/allocator.h"
#include "cudart/settings.h"
#include "cudart/tensors.h"
#include "support/hash.h"

namespace rewarp::cudart {
namespace {

std::optional<port::Pointee> findPointee(const std::byte* address) {
  const std::optional<Allocation> allocation = findAllocation(address);
  if (!allocation) return std::nullopt;
  port::Pointee pointee{.allocation = {allocation->data, allocation->size}};
  if (const std::optional<TensorView> view = findTensor(address); view && view->dtype) {
    pointee.type = {*view->dtype, view->shape, view->strides};
  }
  return pointee;
}

/// Such as "softmax-3f9a01c2" for `nn::softmax<float, 4>`.
std::string folderName(const ir::Program& program) {
  const ir::Kernel& kernel = program.kernels.front();
  std::string name = kernel.name.substr(0, kernel.name.find('<'));
  name.erase(0, name.find_last_of(':') + 1);
  std::erase_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; });
  return fmt::format("{:.64}-{:.8}", name,
                     Hasher().add(kernel.symbol).add(program.resolve(kernel.location).file).digest());
}

}  // namespace

std::optional<port::SavedLaunch> saveFirstLaunch(const ir::Program& program, const runtime::Launch& launch) {
  const std::string name = folderName(program);
  if (!std::filesystem::create_directory(settings().notes / (name + ".launch"))) return std::nullopt;
  return port::SavedLaunch(settings().savedLaunches / name, program, launch, findPointee);
}

}  // namespace rewarp::cudart
