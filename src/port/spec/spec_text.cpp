// These are apart from the loader, so that an exported library links no YAML parser.

#include "port/spec/spec.h"
#include "support/files.h"

namespace rewarp::port {

Spec parseSpec(std::string_view text, const std::filesystem::path& path) {
  return specOf(parseDocument(text, path.string()), path);
}

Spec loadSpec(const std::filesystem::path& path) { return parseSpec(readTextFile(path), path); }

}  // namespace rewarp::port
