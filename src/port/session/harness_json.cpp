#include <algorithm>
#include <limits>

#include "port/harness/harness.h"
#include "port/session/json_values.h"

namespace rewarp::port {

Json toJson(const HarnessReport& report) {
  Json extensions = Json::array();
  for (const CapturedExtension& extension : report.extensions) {
    extensions.push_back({{"name", extension.name},
                          {"status", report.statusOf(extension)},
                          {"functions", extension.functions},
                          {"source_files", extension.sourceFiles},
                          {"spec_path", extension.spec},
                          {"flags", extension.flags},
                          {"cache_key", extension.cacheKey},
                          {"cache_hit", report.statusOf(extension) == "cached"},
                          {"library", extension.library}});
  }
  Json blackBoxes = Json::array();
  for (const auto& [path, reason, suggestion] : report.blackBoxes) {
    blackBoxes.push_back({{"path", path}, {"reason", reason}, {"suggestion", suggestion}});
  }
  Json kernels = Json::array();
  for (const runtime::KernelUse& kernel : report.kernels) {
    kernels.push_back({{"name", kernel.name},
                       {"file", kernel.location.file},
                       {"line", kernel.location.line},
                       {"backend", kernel.backend},
                       {"launches", kernel.launches},
                       {"substituted_launches", kernel.substituted},
                       {"substitution", kernel.substitution.reason.empty() ? Json() : toJson(kernel.substitution)},
                       {"seconds", std::chrono::duration<double>(kernel.time).count()}});
  }
  Json checks = Json::array();
  for (const LaunchCheck& check : report.checks) {
    checks.push_back({{"kernel", check.kernel},
                      {"status", nameOf(check.verdict)},
                      {"max_abs_diff", std::min(check.maxAbsDiff, std::numeric_limits<double>::max())},
                      {"folder", check.folder}});
  }
  return {{"command", report.command},          {"mode", nameOf(report.mode)}, {"exit_status", report.status},
          {"launches", report.launches()},      {"kernels", kernels},          {"captured_ops", extensions},
          {"black_box_extensions", blackBoxes}, {"verified_launches", checks}};
}

}  // namespace rewarp::port
