#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Endian.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include <future>

#include "frontend/cuda/clang.h"
#include "frontend/cuda/modules.h"
#include "frontend/object/object.h"
#include "frontend/object/parts.h"
#include "support/files.h"
#include "support/hash.h"

namespace rewarp::frontend {
namespace {

namespace fs = std::filesystem;

void throwErrors(const TranslationUnit& unit) {
  if (!unit.errors.empty()) throw Error(Failure::BadInput, unit.errors);
}

std::vector<fs::path> filesOf(const TranslationUnit& device, const TranslationUnit& host) {
  std::vector<fs::path> files = device.files;
  llvm::append_range(files, host.files);
  return files;
}

std::string unitName(const CudaOptions& cuda) {
  Hasher name;
  name.add(fs::absolute(cuda.sources.front()).native());
  for (const std::string& flag : userFlags(Side::Device, cuda)) name.add(flag);
  return name.digest();
}

/// The `const` variables that host code names, if any of them is `__device__`. Their stand-ins become writable, as any
/// other's are.
std::vector<std::string> takeNamedConstants(llvm::Module& host) {
  constexpr unsigned kStandIn = 1, kIsInConstantMemory = 6;
  llvm::Function* registration = host.getFunction("__cudaRegisterVar");
  if (!registration) return {};
  std::vector<std::string> names;
  bool isAnyDevice = false;
  for (llvm::User* user : registration->users()) {
    const auto* call = llvm::dyn_cast<llvm::CallBase>(user);
    auto* variable = call ? llvm::dyn_cast<llvm::GlobalVariable>(call->getArgOperand(kStandIn)) : nullptr;
    if (!variable || !variable->isConstant()) continue;
    variable->removeDeadConstantUsers();
    if (variable->hasOneUse()) continue;
    variable->setConstant(false);
    names.push_back(variable->getName().str());
    isAnyDevice |= llvm::cast<llvm::Constant>(call->getArgOperand(kIsInConstantMemory))->isNullValue();
  }
  if (!isAnyDevice) names.clear();
  return names;
}

/// Clang takes those for literals, which it drops if no kernel reads them, and which have no symbol.
std::string encodeWithConstants(CudaOptions cuda, const ObjectOptions& options, const TranslationUnit& device,
                                const std::vector<std::string>& names, std::string& warnings) {
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module = readBitcode(device.output, context);
  if (llvm::any_of(names, [&](const std::string& name) { return !module->getNamedGlobal(name); })) {
    cuda.deviceFlags.emplace_back("-fkeep-static-consts");
    const TranslationUnit whole = runClang(cuda.sources.front(), cuda);
    throwErrors(whole);
    module = readBitcode(whole.output, context);
  }
  for (const std::string& name : names) {
    if (llvm::GlobalVariable* variable = module->getNamedGlobal(name)) variable->setExternallyInitialized(true);
  }
  warnings.clear();
  return encodeKernels(*module, cuda.sources, options, warnings);
}

/// Points the fat binary that the stubs register at `program`. A file with no kernel and no variable registers none.
void embedProgram(llvm::Module& host, std::string_view program) {
  const llvm::GlobalVariable* wrapper = host.getNamedGlobal("__cuda_fatbin_wrapper");
  if (!wrapper) return;
  auto* data = llvm::cast<llvm::GlobalVariable>(wrapper->getInitializer()->getAggregateElement(2));
  data->replaceInitializer(llvm::ConstantDataArray::getString(host.getContext(), program, false));
}

/// Clang names what a relocatable unit exports and imports after its file, but two objects may come of one name.
void embedDeviceCode(llvm::Module& host, const std::string& unit, std::string_view bitcode) {
  for (llvm::GlobalAlias& alias : llvm::make_early_inc_range(host.aliases())) {
    if (alias.getName().starts_with("__fatbinwrap")) alias.eraseFromParent();
  }
  for (llvm::Function& function : host) {
    if (function.getName().starts_with("__cudaRegisterLinkedBinary"))
      function.setName(kRegisterPrefix + llvm::Twine(unit));
  }
  std::string record = unit + std::string(sizeof(uint64_t), '\0');
  llvm::support::endian::write64le(&record[unit.size()], bitcode.size());
  record += bitcode;
  llvm::embedBufferInModule(host, {record, unit}, kDeviceCodeSection);
}

/// As under nvcc, the constructor of a global object may launch a kernel.
void registerFirst(llvm::Module& host) {
  constexpr unsigned kEarliestPriority = 101;
  llvm::transformGlobalCtors(host, [&](llvm::Constant* entry) {
    if (entry->getAggregateElement(1)->getName() != "__cuda_module_ctor") return entry;
    llvm::Constant* priority = llvm::ConstantInt::get(llvm::Type::getInt32Ty(host.getContext()), kEarliestPriority);
    return llvm::ConstantStruct::get(llvm::cast<llvm::StructType>(entry->getType()),
                                     {priority, entry->getAggregateElement(1), entry->getAggregateElement(2)});
  });
}

std::string assemble(const llvm::Module& host, const CudaOptions& cuda) {
  std::string bitcode;
  llvm::raw_string_ostream stream(bitcode);
  llvm::WriteBitcodeToFile(host, stream);
  const TemporaryDirectory directory;
  writeFile(directory.path() / "host.bc", bitcode);
  return frontend::assemble(directory.path() / "host.bc", cuda.hostFlags);
}

}  // namespace

Object compileObject(CudaOptions cuda, const ObjectOptions& options) {
  const std::string& source = cuda.sources.front();
  const std::string unit = unitName(cuda);
  if (options.relocatable) {
    for (Arguments* flags : {&cuda.deviceFlags, &cuda.hostFlags}) {
      flags->insert(flags->end(), {"-fgpu-rdc", "-cuid=" + unit});
    }
  }

  // The host's side does not wait for the Program, which is put into its IR afterwards.
  std::future<TranslationUnit> pending = std::async(std::launch::async, [&] { return runHostClang(source, cuda); });
  const TranslationUnit device = runClang(source, cuda);
  throwErrors(device);
  Object object;
  std::string program;
  if (!options.relocatable) {
    llvm::LLVMContext context;
    program = encodeKernels(*readBitcode(device.output, context), cuda.sources, options, object.warnings);
  }
  const TranslationUnit host = pending.get();
  throwErrors(host);

  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> module = readBitcode(host.output, context);
  if (options.relocatable) {
    embedDeviceCode(*module, unit, device.output);
  } else {
    const std::vector<std::string> names = takeNamedConstants(*module);
    if (!names.empty()) program = encodeWithConstants(cuda, options, device, names, object.warnings);
    embedProgram(*module, program);
  }
  registerFirst(*module);
  object.contents = assemble(*module, cuda);
  object.warnings.insert(0, host.warnings);
  // Clang gives none on the device's side, and rewarp's own may be the same on both.
  if (host.warnings.find(device.warnings) == std::string::npos) object.warnings.insert(0, device.warnings);
  object.files = filesOf(device, host);
  return object;
}

Object compileCxxObject(const CudaOptions& cuda) {
  TranslationUnit unit = runCxxClang(cuda.sources.front(), cuda);
  throwErrors(unit);
  return {.contents = std::move(unit.output), .warnings = std::move(unit.warnings), .files = std::move(unit.files)};
}

Object preprocessObject(const CudaOptions& cuda) {
  const TranslationUnit device = preprocess(Side::Device, cuda.sources.front(), cuda);
  throwErrors(device);
  const TranslationUnit host = preprocess(Side::Host, cuda.sources.front(), cuda);
  throwErrors(host);
  return {.contents = device.output, .warnings = host.warnings, .files = filesOf(device, host)};
}

}  // namespace rewarp::frontend
