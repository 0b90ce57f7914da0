#include "cli/tune.h"

#include "backend/catalog/catalog.h"
#include "cli/tune_cpu.h"

namespace rewarp::cli {

int tune(const TuneFlags& flags, Console& console) {
  if (flags.backend == "ascendc" || flags.backend == "tilelang" || flags.profile != ProfileFlags())
    return tuneAscend(flags, console);
  if (flags.backend == "cpu") return tuneCpu(flags, console);
  throw Error(Failure::Unsupported,
              Diagnostic{.code = "nothing_to_tune",
                         .message = "the " + std::string(catalog::find(flags.backend).name()) +
                                    " back end has no parameters to tune",
                         .suggestedFix = "use --backend cpu or ascendc; a GPU runs the launch that the spec gives, so "
                                         "compare block sizes there with `rewarp bench --set`"});
}

}  // namespace rewarp::cli
