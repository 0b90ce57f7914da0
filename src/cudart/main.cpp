/// The linker sends the library's own calls of __cxa_atexit here, so none of its static objects is ever destroyed.
/// A program's static destructors and its other threads may call the runtime until the process is gone.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" int __wrap___cxa_atexit(void (*)(void*), void*, void*) { return 0; }
