#include "frontend/cuda/entry.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Regex.h>

#include <cstdlib>
#include <memory>

namespace rewarp::frontend {
namespace {

constexpr std::string_view kInstanceVariable = "__rewarp_entry";
constexpr std::string_view kInstanceFile = "<entry>";

bool isKernel(const llvm::Function& function) {
  return function.getCallingConv() == llvm::CallingConv::PTX_Kernel && !function.isDeclaration();
}

/// Whether the first < is closed by the last character, and parentheses match.
bool isOneArgumentList(llvm::StringRef text) {
  int angles = 0;
  int parentheses = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    parentheses += (text[i] == '(') - (text[i] == ')');
    if (parentheses == 0) angles += (text[i] == '<') - (text[i] == '>');
    if (parentheses < 0 || (angles == 0) != (i + 1 == text.size())) return false;
  }
  return parentheses == 0;
}

[[noreturn]] void throwUnknown(const std::vector<llvm::Function*>& kernels, const CudaOptions& options) {
  const std::string name = withoutArguments(options.entry);
  llvm::SmallVector<std::string> names;
  for (const llvm::Function* kernel : kernels) names.push_back(sourceName(*kernel));
  for (const std::string& pattern : uninstantiatedKernels(options)) {
    if (isNamed(pattern, name)) {
      throw Error(
          Failure::BadInput,
          Diagnostic{.code = "unknown_entry",
                     .message = fmt::format("`{}` is a template, and the source never instantiates it", pattern),
                     .location = {options.sources.front()},
                     .suggestedFix = fmt::format("give its arguments in the entry: \"{}<...>\"", pattern)});
    }
    names.push_back(pattern + "<...>");
  }
  const std::string known =
      names.empty() ? "there is no __global__ function" : "the kernels are " + llvm::join(names, ", ");
  throw Error(Failure::BadInput, Diagnostic{.code = "unknown_entry",
                                            .message = fmt::format("no kernel is named `{}`; {}", options.entry, known),
                                            .location = {options.sources.front()}});
}

[[noreturn]] void throwAmbiguous(const std::vector<llvm::Function*>& matches, const CudaOptions& options) {
  std::vector<std::string> choices;
  for (const llvm::Function* kernel : matches) {
    const std::string name = sourceName(*kernel);
    const bool isOverloaded = llvm::count_if(matches, [&](auto* other) { return sourceName(*other) == name; }) > 1;
    // Only its symbol tells one overload from another.
    choices.push_back(
        isOverloaded ? fmt::format("{} for {}", kernel->getName().str(), llvm::demangle(kernel->getName())) : name);
  }
  throw Error(Failure::BadInput, Diagnostic{.code = "ambiguous_entry",
                                            .message = fmt::format("`{}` names several kernels: {}", options.entry,
                                                                   llvm::join(choices, "; ")),
                                            .location = {options.sources.front()},
                                            .suggestedFix = "give one of those as the entry"});
}

}  // namespace

std::string sourceName(const llvm::Function& function) {
  // With relocatable device code, this suffix keeps one file's static kernel apart from another's.
  std::string name = function.getName().split("__intern__").first.str();
  llvm::ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(name.c_str()) || !demangler.isFunction()) return name;
  name = std::unique_ptr<char, void (*)(void*)>(demangler.getFunctionName(nullptr, nullptr), std::free).get();

  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  for (size_t at = 0; (at = name.find(kAnonymous)) != std::string::npos;) name.erase(at, kAnonymous.size());
  return name;
}

void checkEntry(std::string_view entry) {
  const llvm::StringRef name = llvm::StringRef(entry).split('<').first;
  const llvm::StringRef arguments = llvm::StringRef(entry).drop_front(name.size()).rtrim(' ');
  const llvm::Regex qualifiedName("^ *(::)?([^ -/:-@[-^`{-~[:cntrl:]]+::)*[^ -/:-@[-^`{-~[:cntrl:]]+ *$");
  const bool hasPlainArguments = llvm::none_of(arguments, [](char c) { return c >= 0 && c < ' '; }) &&
                                 arguments.find_first_of(";{}#\"\\") == llvm::StringRef::npos &&
                                 !arguments.contains("//") && !arguments.contains("/*");
  if (entry.empty() || (qualifiedName.match(name) && hasPlainArguments && isOneArgumentList(arguments))) return;
  throw Error(Failure::BadInput,
              Diagnostic{.code = "unknown_entry",
                         .message = fmt::format("the entry `{}` is not the name of a kernel", entry),
                         .suggestedFix = "write it as `softmax`, `nn::softmax` or `nn::softmax<float, 4>`"});
}

std::string withoutArguments(std::string_view entry) { return llvm::StringRef(entry).split('<').first.trim().str(); }

bool isNamed(std::string_view qualified, std::string_view name) {
  if (name.starts_with("::")) return qualified == name.substr(2);
  return qualified == name || qualified.ends_with(fmt::format("::{}", name));
}

std::string instantiationOf(std::string_view entry) {
  return fmt::format("#line 1 \"{}\"\n__attribute__((device, used)) auto* {} = &{};\n", kInstanceFile,
                     kInstanceVariable, entry);
}

Error instantiationError(std::string_view entry, std::vector<Diagnostic> problems) {
  const auto isHidden = [](const SourceLocation& location) { return location.file == kInstanceFile; };
  for (Diagnostic& problem : problems) {
    std::erase_if(problem.related, [&](const RelatedLocation& note) { return isHidden(note.location); });
    if (!isHidden(problem.location)) continue;
    if (problem.message.find(kInstanceVariable) != std::string::npos) {
      problem.message = "the arguments do not select one instance of the template";
    }
    problem.code = "unknown_entry";
    problem.message = fmt::format("cannot instantiate `{}`: {}", entry, problem.message);
    problem.location = {};
  }
  return {Failure::BadInput, std::move(problems)};
}

std::vector<llvm::Function*> selectKernels(llvm::Module& module, const CudaOptions& options) {
  std::vector<llvm::Function*> kernels;
  for (llvm::Function& function : module) {
    if (isKernel(function)) kernels.push_back(&function);
  }
  if (options.entry.empty()) return kernels;

  if (llvm::GlobalVariable* variable = module.getNamedGlobal(kInstanceVariable)) {
    auto* instance = llvm::dyn_cast<llvm::Function>(variable->getInitializer());
    if (!instance || !isKernel(*instance)) throwUnknown(kernels, options);
    variable->eraseMetadata(llvm::LLVMContext::MD_dbg);
    return {instance};
  }

  // PTX has only instances, which a template-id selects by its spelling.
  const auto spell = [&](std::string text) {
    std::erase(text, ' ');
    return isTemplateId(options.entry) ? text : withoutArguments(text);
  };
  const std::string name = spell(options.entry);
  std::vector<llvm::Function*> exact;
  std::vector<llvm::Function*> partial;
  for (llvm::Function* kernel : kernels) {
    const std::string qualified = spell(sourceName(*kernel));
    if (qualified == name || kernel->getName() == name) exact.push_back(kernel);
    if (isNamed(qualified, name)) partial.push_back(kernel);
  }
  const std::vector<llvm::Function*>& matches = exact.empty() ? partial : exact;
  if (matches.empty()) throwUnknown(kernels, options);
  if (matches.size() > 1) throwAmbiguous(matches, options);
  return matches;
}

}  // namespace rewarp::frontend
