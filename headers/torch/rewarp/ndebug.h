// -DNDEBUG, for a file that starts with headers precompiled without it.
#define NDEBUG 1
#include <assert.h>
