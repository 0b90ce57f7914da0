#include "cli/tune.h"

namespace rewarp::cli {

int tune(const TuneFlags& flags, Console& console) {
  if (flags.backend == "ascendc" || flags.backend == "tilelang" || flags.profile != ProfileFlags())
    return tuneAscend(flags, console);
  throw Error(Failure::Unsupported,
              Diagnostic{.code = "nothing_to_tune", .message = "the " + flags.backend + " back end has no parameters"});
}

}  // namespace rewarp::cli
