#include "cc/toolkit.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "support/diagnostic.h"
#include "support/installation.h"

namespace rewarp::cc {
namespace {

namespace fs = std::filesystem;

/// How the names of NVIDIA's headers and folders start. A toolkit may share its folder with other libraries.
constexpr std::array kNvidiaNames{"cccl",   "crt",    "cub",      "cuda",     "cudnn", "cufft", "cufile",
                                  "cupti",  "curand", "cusolver", "cusparse", "nccl",  "npp",   "nvToolsExt",
                                  "nvjpeg", "nvml",   "nvrtc",    "nvtx3",    "thrust"};

bool isNvidiaIncludeFolder(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(folder / "crt/host_runtime.h", ignored);
}

bool searchesNvidiaHeaders(const std::string& flag) {
  for (const std::string_view search : {"-I", "-isystem", "-iquote", "-idirafter"}) {
    if (!flag.starts_with(search)) continue;
    const fs::path folder = fs::path(flag.substr(search.size())) / "";
    return isNvidiaIncludeFolder(folder) ||
           (folder.native().ends_with("/cccl/") && isNvidiaIncludeFolder(folder / ".."));
  }
  return false;
}

/// The file of rewarp's that stands for a library such as /usr/local/cuda/lib64/libcudart.so.12, or else that itself.
std::string ownLibraryFor(const fs::path& library) {
  std::string name = library.filename();
  if (const size_t version = name.find(".so."); version != std::string::npos) name.resize(version + 3);
  const fs::path own = cudaHome() / "lib64" / name;
  std::error_code ignored;
  return library.is_absolute() && fs::is_regular_file(own, ignored) ? own : library;
}

}  // namespace

fs::path cudaHome() { return installation::cudaHeaders().parent_path(); }

void avoidNvidiaToolkit(Invocation& invocation) {
  std::erase_if(invocation.preprocessorFlags, searchesNvidiaHeaders);
  for (Input& input : invocation.inputs) {
    if (!input.isFlag) input.word = ownLibraryFor(input.word);
  }
}

void refuseNvidiaHeaders(const std::string& source, const Words& headers) {
  for (const fs::path header : headers) {
    fs::path folder;
    for (const fs::path& name : header) {
      const auto starts = [&](const char* start) { return name.native().starts_with(start); };
      if (std::ranges::any_of(kNvidiaNames, starts) && isNvidiaIncludeFolder(folder)) {
        throw Error(Failure::Unsupported,
                    Diagnostic{.code = "unsupported_construct",
                               .message = fmt::format("rewarp has no <{}>, and cannot use NVIDIA's in {}",
                                                      header.lexically_relative(folder).string(), folder.string()),
                               .location = {source}});
      }
      folder /= name;
    }
  }
}

}  // namespace rewarp::cc
