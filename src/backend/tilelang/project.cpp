#include "backend/tilelang/project.h"

#include <fmt/core.h>

#include "backend/ascendc/project/project.h"
#include "backend/ascendc/project/templates.h"
#include "backend/tilelang/texts.h"
#include "backend/tilelang/worker.h"
#include "support/files.h"

namespace rewarp::tilelang {
namespace {

constexpr std::string_view kReadme = R"(# {0} in TileLang

Each program is whole by itself. Its `launch` takes the CUDA kernel's arguments, with PyTorch's tensors for pointers, and
then that launch's grid and block, as three numbers each. It raises a `Refusal` for a call that the plan does not cover.

```sh
python run_case.py {0}_cpu.py cases/0 results && python check.py cases/0 results
```

`{0}_cpu.py` has run on {1}; verification_report.json has the results.

No other file has run. With an NPU and `torch_npu`, give the same command that chip's program.

{2})";

std::string lower(const std::filesystem::path& program) {
  std::filesystem::path output = program;
  output.replace_extension(".asc");
  const std::string failure = askWorker({program, output});
  if (!failure.empty()) return "unverified: TileLang cannot lower it: " + failure.substr(0, failure.find('\n'));
  return fmt::format("lowered to {} by TileLang {}; not compiled, not run", output.filename().string(),
                     Python::find().version);
}

}  // namespace

std::vector<std::string> writeProject(const ascendc::Operator& op, std::span<const ascendc::Case> cases,
                                      const std::string& ranOn, const std::filesystem::path& folder) {
  const std::vector<std::string> optional{op.name + "_950.py", op.name + "_950.asc", op.name + "_a2.py"};
  std::vector<std::string> names{op.name + "_cpu.py", "check.py", "cases", "README.md"};
  names.insert(names.end(), optional.begin(), optional.end());
  ascendc::requireOwnFolder(folder, "run_case.py", names);
  createDirectories(folder);
  // One that is left of an earlier project would pass for this kernel's.
  std::error_code ignored;
  for (const std::string& name : optional) remove(folder / name, ignored);

  writeFile(folder / (op.name + "_cpu.py"), op.source);
  writeFile(folder / "run_case.py", texts::kRunner);
  writeFile(folder / "check.py", ascendc::fillTemplate("check.py"));
  for (size_t i = 0; i < cases.size(); ++i) writeCase(op, cases[i], folder / "cases" / std::to_string(i));

  std::vector<std::string> states;
  std::string list;
  for (const auto& [name, text] : op.files) {
    writeFile(folder / name, text);
    const std::string state =
        name.ends_with("_950.py") ? lower(absolute(folder / name)) : "unverified: it needs tilelang-ascend and CANN";
    states.push_back(fmt::format("{}: {}", name, state));
    list += fmt::format("- {}\n", states.back());
  }
  for (const Diagnostic& caveat : op.caveats) list += fmt::format("- {}\n", caveat.message);
  writeFile(folder / "README.md", fmt::format(kReadme, op.name, ranOn, list));
  return states;
}

}  // namespace rewarp::tilelang
