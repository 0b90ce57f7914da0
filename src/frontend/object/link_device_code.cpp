#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Module.h>
#include <llvm/Object/Archive.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/Endian.h>

#include "frontend/cuda/modules.h"
#include "frontend/object/object.h"
#include "frontend/object/parts.h"
#include "support/files.h"
#include "support/hash.h"

namespace rewarp::frontend {
namespace {

/// Each unit registers its own kernels and variables, and all the same Program. The definitions are weak because a
/// program may be given the result of an earlier device link as well.
constexpr std::string_view kRegistration = R"c(
void** __cudaRegisterFatBinary(const void*);
void __cudaRegisterFatBinaryEnd(void**);
void __cudaUnregisterFatBinary(void*);
int __cxa_atexit(void (*)(void*), void*, void*);
extern __attribute__((visibility("hidden"))) void* __dso_handle;

static _Alignas(8) const unsigned char program[] = {
#embed "program"
};
static const struct { int magic, version; const void *data, *unused; } wrapper = {0x466243b1, 1, program};

static void registerUnit(void (*registerGlobals)(void**)) {
  void** handle = __cudaRegisterFatBinary(&wrapper);
  registerGlobals(handle);
  __cudaRegisterFatBinaryEnd(handle);
  __cxa_atexit(__cudaUnregisterFatBinary, handle, &__dso_handle);
}
#define UNIT(name) __attribute__((weak, visibility("hidden"), alias("registerUnit"))) void name(void (*)(void**));
)c";

struct Unit {
  std::string name;
  std::string bitcode;
  bool isArchived = false;
};

[[noreturn]] void unreadable(llvm::StringRef file, const std::string& cause) {
  throw Error(Failure::BadInput,
              Diagnostic{.code = "file_error", .message = fmt::format("cannot read '{}': {}", file.str(), cause)});
}

template <typename T>
T valueOf(llvm::Expected<T> expected, llvm::StringRef file) {
  if (!expected) unreadable(file, llvm::toString(expected.takeError()));
  return std::move(*expected);
}

void readSection(llvm::StringRef rest, llvm::StringRef file, bool isArchived, std::vector<Unit>& units) {
  constexpr size_t kHeader = kHashDigits + sizeof(uint64_t);
  while (!rest.empty()) {
    const llvm::StringRef name = rest.take_front(kHashDigits);
    if (rest.size() < kHeader || !llvm::all_of(name, llvm::isHexDigit)) unreadable(file, "its device code has no name");
    const uint64_t size = llvm::support::endian::read64le(rest.data() + kHashDigits);
    if (size > rest.size() - kHeader) unreadable(file, "its device code is cut short");
    if (llvm::none_of(units, [&](const Unit& unit) { return unit.name == name; })) {
      units.push_back({name.str(), rest.substr(kHeader, size).str(), isArchived});
    }
    rest = rest.drop_front(kHeader + size);
  }
}

void findUnits(llvm::MemoryBufferRef buffer, bool isArchived, std::vector<Unit>& units) {
  const llvm::StringRef file = buffer.getBufferIdentifier();
  const llvm::file_magic magic = llvm::identify_magic(buffer.getBuffer());
  if (magic == llvm::file_magic::archive) {
    const auto archive = valueOf(llvm::object::Archive::create(buffer), file);
    llvm::Error error = llvm::Error::success();
    for (const llvm::object::Archive::Child& member : archive->children(error)) {
      findUnits(valueOf(member.getMemoryBufferRef(), file), true, units);
    }
    if (error) unreadable(file, llvm::toString(std::move(error)));
  } else if (magic == llvm::file_magic::elf_relocatable) {
    const auto object = valueOf(llvm::object::ObjectFile::createObjectFile(buffer), file);
    for (const llvm::object::SectionRef& section : object->sections()) {
      if (valueOf(section.getName(), file) != llvm::StringRef(kDeviceCodeSection)) continue;
      readSection(valueOf(section.getContents(), file), file, isArchived, units);
    }
  }
}

/// Which members of an archive the host's linker will take is not known yet, so all are linked. As they would there,
/// their definitions give way to earlier ones.
void weakenDefinitions(llvm::Module& module) {
  for (llvm::GlobalValue& value : module.global_values()) {
    if (value.hasExternalLinkage() && !value.isDeclaration()) value.setLinkage(llvm::GlobalValue::WeakODRLinkage);
  }
}

/// Clang gives a static variable a suffix once host code uses it, but device code before that use keeps the old name.
void mendStaticVariables(llvm::Module& module) {
  for (llvm::GlobalVariable& variable : module.globals()) {
    llvm::GlobalVariable* stale = module.getNamedGlobal(variable.getName().rsplit("__static__").first);
    if (stale && stale != &variable && stale->isDeclaration()) stale->replaceAllUsesWith(&variable);
  }
}

}  // namespace

std::optional<Object> linkDeviceCode(const std::vector<std::string>& inputs, const ObjectOptions& options) {
  std::vector<Unit> units;
  for (const std::string& input : inputs) {
    findUnits(*valueOf(llvm::errorOrToExpected(llvm::MemoryBuffer::getFile(input)), input), false, units);
  }
  if (units.empty()) return std::nullopt;

  llvm::LLVMContext context;
  Modules modules;
  std::vector<std::string> sources;
  std::string registration(kRegistration);
  for (const Unit& unit : units) {
    modules.push_back(readBitcode(unit.bitcode, context));
    mendStaticVariables(*modules.back());
    if (unit.isArchived) weakenDefinitions(*modules.back());
    sources.push_back(modules.back()->getSourceFileName());
    registration += fmt::format("UNIT({}{})\n", kRegisterPrefix, unit.name);
  }

  Object object;
  const TemporaryDirectory directory;
  writeFile(directory.path() / "program", encodeKernels(*link(std::move(modules)), sources, options, object.warnings));
  writeFile(directory.path() / "registration.c", registration);
  object.contents = assemble(directory.path() / "registration.c", {"-fPIC"});
  return object;
}

}  // namespace rewarp::frontend
