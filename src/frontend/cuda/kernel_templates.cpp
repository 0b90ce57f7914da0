#include "frontend/cuda/kernel_templates.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "frontend/cuda/clang.h"

namespace rewarp::frontend {
namespace {

/// A line of Clang's dump of the syntax tree, such as "| |-NamespaceDecl 0x5a60 <col:1, col:9> col:11 nn".
struct Node {
  size_t depth;
  llvm::StringRef text;

  bool is(llvm::StringRef kind) const { return text.split(' ').first == kind; }

  /// The last word, but for the marks that follow a namespace's name. Empty if that is the location.
  llvm::StringRef name() const {
    llvm::StringRef rest = text.rtrim();
    for (const llvm::StringRef mark : {" external-linkage", " internal-linkage", " nested", " inline"}) {
      rest.consume_back(mark);
    }
    const llvm::StringRef word = rest.rsplit(' ').second;
    return word.contains(':') ? "" : word;
  }
};

}  // namespace

std::vector<KernelTemplate> findKernelTemplates(const std::string& source, const CudaOptions& options) {
  const std::string dump = dumpSyntaxTree(source, options);

  std::vector<KernelTemplate> found;
  std::vector<Node> path;
  for (const llvm::StringRef line : llvm::split(dump, '\n')) {
    const llvm::StringRef text = line.ltrim("|`- ");
    const Node node{line.size() - text.size(), text};
    while (!path.empty() && path.back().depth >= node.depth) path.pop_back();

    // A template holds its pattern, then each instance, and all have the attribute.
    if (node.is("CUDAGlobalAttr") && path.size() >= 2 && path[path.size() - 2].is("FunctionTemplateDecl")) {
      std::string name;
      for (const Node& outer : path) {
        if (outer.is("NamespaceDecl") && !outer.name().empty()) name += outer.name().str() + "::";
      }
      name += path[path.size() - 2].name();
      auto known = llvm::find_if(found, [&](const KernelTemplate& other) { return other.name == name; });
      if (known == found.end()) known = found.insert(known, {name});
      known->isInstantiated |= path.back().text.contains("_instantiation");
    }
    path.push_back(node);
  }
  return found;
}

}  // namespace rewarp::frontend
