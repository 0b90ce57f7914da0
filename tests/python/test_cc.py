"""nvcc's command line, and what `rewarp cc` makes of it."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

PROJECTS = Path(__file__).resolve().parents[1] / "projects"
SEPARABLE = [PROJECTS / "separable" / name for name in ("main.cu", "counter.cu", "report.cpp")]
SEPARABLE_OUTPUT = "1014 4 2\n"
TOOLKIT_OUTPUT = "sm_80 12040\n"
PRINTS_VALUE = """
__global__ void show() { printf("%d\\n", VALUE); }
int main() { show<<<1, 1>>>(); return cudaDeviceSynchronize(); }
"""


class Project:
    def __init__(self, rewarp):
        self.rewarp = rewarp
        self.folder = rewarp.folder

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def cc(self, *arguments, status=0, env=None):
        result = self.rewarp("cc", *arguments, env=env)
        assert result.status == status, result.stderr
        return result

    def run(self, *command, env=None):
        done = subprocess.run(
            command, cwd=self.folder, env=os.environ | (env or {}), capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def commands(self, line, env=None):
        """The words of each command that a dry run prints."""
        lines = self.cc("--dryrun", *shlex.split(line), env=env).stderr.splitlines()
        return [shlex.split(line[3:]) for line in lines if not re.match(r"#\$ \w+=", line)]

    @property
    def home(self):
        return Path(self.cc("--print-cuda-home").stdout.strip())


@pytest.fixture
def project(rewarp):
    return Project(rewarp)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("-DA=1,B -D C --define-macro=D --define-macro E -D=F", "-DA=1 -DB -DC -DD -DE -DF"),
        (r"""'-DA="x,y"' '-DB=f(1\,2)' -UC""", """'-DA="x,y"' '-DB=f(1,2)' -UC"""),
        ("-Ia,b -I 'c d' -isystem=e -isystem f -include g.h", "-Ia -Ib '-Ic d' -isysteme -isystemf -includeg.h"),
        ("-Xcompiler -Wall,-fPIC -Xcompiler='-O1 -g' -O3 -O 2", "-Wall -fPIC -O1 -g -O3 -O2"),
        (r"""--compiler-options "'-fPIC'" -Xcompiler ',"-g","-Wa,-x"'""", "-fPIC -g -Wa,-x"),
        ("-Xcompiler -isystem -Xcompiler a -Xcompiler -D,B", "-isystema -DB"),
        ("-march=native -pthread -forward-unknown-to-host-compiler -m64 -t4", "-march=native -pthread"),
        ("--std c++20 --default-stream per-thread", "-std=c++20 -DCUDA_API_PER_THREAD_DEFAULT_STREAM=1"),
        ("-gencode arch=compute_90,code=sm_90 -Xptxas -v --use_fast_math -lineinfo -Werror all-warnings -g", "-g"),
    ],
)
def test_spellings(project, line, expected):
    (plain,) = project.commands("-c a.cpp")
    (command,) = project.commands(f"-c a.cpp {line}")
    assert command[plain.index("a.cpp") : command.index("a.cpp")] == shlex.split(expected)


def test_options_files_and_the_environment(project):
    (project.folder / "outer").write_bytes(b'\xef\xbb\xbf-I"a b"\r\n-optf inner\r\n')
    project.write("inner", "-DB")
    env = {"NVCC_PREPEND_FLAGS": "-DA -ccbin 'my g++'", "NVCC_APPEND_FLAGS": "-DD"}
    (command,) = project.commands("-c a.c --options-file outer -DC", env)
    assert command[0] == "my g++"
    assert command[command.index("-DA") : command.index("a.c")] == ["-DA", "-Ia b", "-DB", "-DC", "-DD"]


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("a.cu --fast", 2, "unknown option '--fast'"),
        ("a.cu -o", 2, "-o needs a value"),
        ("a.cu -rdc=yes", 2, "-rdc takes true|false, not 'yes'"),
        ("a.cu -arch=pascal", 2, "'pascal' is not a GPU architecture"),
        ("a.cu -O -g", 2, "-O takes a level, not '-g'"),
        ("-lm", 2, "no input file"),
        ("b.cu", 2, "there is no file 'b.cu'"),
        ("loop", 2, "does not tell its language"),
        ("a.cu -o ./a.cu", 2, "would replace the input"),
        ("-c a.cu a.cu -o a.o", 2, "several sources"),
        ("-optf loop", 2, "'loop' includes itself"),
        ("a.cu -ptx", 3, "-ptx"),
        ("a.cu --cubin", 3, "-cubin"),
        ("a.cu -ccbin no-such-compiler", 3, "no-such-compiler"),
    ],
)
def test_bad_command_lines(project, line, status, message):
    project.write("a.cu", "int main() {}")
    project.write("loop", "-optf loop")
    assert message in project.cc(*line.split(), status=status).stderr
    assert sorted(path.name for path in project.folder.iterdir()) == ["a.cu", "loop"]


def test_what_scripts_ask(project):
    version = project.run(project.home / "bin/nvcc", "--version")
    assert re.search(r"release 12\.4, V12\.4\.0", version)
    words = version.split()
    assert words[words.index("release") + 1] == "12.4,"
    assert project.cc("--list-gpu-arch").stdout == "compute_80\n"
    assert "--relocatable-device-code" in project.cc("--help").stdout


def test_mixed_sources_run_with_arguments(project):
    project.write("a b.c", "int new = 2; int from_c(void) { return new; }")
    project.write("b.cpp", "#ifdef __clang__\n#error not g++\n#endif\nint fromCxx() { return __NVCC__; }")
    project.write(
        "main.cu",
        """
        extern "C" int from_c();
        int fromCxx();
        __global__ void show(int c, int cxx, float x) { printf("%d %d %d %g\\n", c, cxx, ARCH, x * x - 1); }
        int main(int, char** words) {
          auto f = [] __host__ __device__ {};
          static_assert(__nv_is_extended_host_device_lambda_closure_type(decltype(f)));
          static_assert(!__nv_is_extended_host_device_lambda_closure_type(dim3));
          show<<<1, 1>>>(from_c(), fromCxx(), 1 + 0x1p-12f);
          cudaDeviceSynchronize();
          puts(words[2]);
        }""",
    )
    project.write("first.h", "#ifdef __CUDA_ARCH__\n#define ARCH __CUDA_ARCH__\n#else\n#define ARCH 0\n#endif")
    flags = "-include first.h -fmad=false -run -run-args one,two"
    result = project.cc("main.cu", "a b.c", "b.cpp", *flags.split())
    assert (result.stdout, result.stderr) == (f"2 1 800 {2**-11:g}\ntwo\n", "")


def test_an_older_standard_has_every_header_and_none_of_the_newer_names(project):
    includes = "".join(f"#include <{path.name}>\n" for path in sorted((project.home / "include").glob("*.h")))
    project.write("a.cu", includes + "#include <vector>\nusing namespace std;\nint data, size, byte = data + size;")
    project.cc("-c", "-std=c++11", "a.cu")


def test_global_objects_may_launch_kernels(project):
    source = """
        __global__ void show(int value) { printf("%d", value); }
        struct Global {
          Global() { show<<<1, 1>>>(1); }
          ~Global() { show<<<1, 1>>>(2), cudaDeviceSynchronize(); }
        } global;
        int main() { return cudaGetLastError(); }"""
    project.write("a.cu", source)
    assert project.cc("a.cu", "-run").stdout == "12"


def test_warnings_and_errors_are_printed_once(project):
    project.write("a.cu", "#warning mind this\nint main() { int unused; }")
    printed = project.cc("-c", "a.cu", "-Xcompiler", "-Wall,-Werror,-Wlogical-op,-fno-gnu-unique").stderr
    assert [printed.count(f"warning: {text}") for text in ("mind this", "unused variable", "-fno-gnu")] == [1, 1, 1]
    assert "logical-op" not in printed
    project.write("a.cu", "int main() { return 3 < 2 < 0; }")
    assert "--coverage has no effect" in project.cc("a.cu", "-Xcompiler", "--coverage", "-run").stderr

    for condition in ("1", "defined __CUDA_ARCH__", "!defined __CUDA_ARCH__"):
        project.write("b.cu", f"#if {condition}\nint x = missing;\n#endif")
        printed = project.cc("-c", "b.cu", status=2).stderr
        assert printed.count("error:") == 1
        assert "b.cu:2:9: error: use of undeclared identifier 'missing'" in printed
    project.write("b.cu", "int main() { return mistyped(1); }")
    assert "b.cu:1:21: error: use of undeclared identifier 'mistyped'" in project.cc("-c", "b.cu", status=2).stderr
    assert not (project.folder / "b.o").exists()


def test_an_unsupported_kernel_fails_the_build_or_else_its_launch(project):
    project.write(
        "a.cu",
        """__device__ int elsewhere();
        __global__ void bad(int* y) { *y = elsewhere(); }
        __global__ void good() { printf("good\\n"); }
        int main() {
          good<<<1, 1>>>();
          cudaDeviceSynchronize();
          bad<<<1, 1>>>(nullptr);
          return cudaGetLastError() == cudaSuccess;
        }""",
    )
    assert re.search(r"a\.cu:2:\d+: error: .*elsewhere", project.cc("a.cu", status=3).stderr)
    assert not (project.folder / "a.out").exists()
    assert re.search(r"a\.cu:2:\d+: warning", project.cc("a.cu", env={"REWARP_DEFER_UNSUPPORTED": "1"}).stderr)
    assert project.run("./a.out") == "good\n"


def test_dependencies_cover_both_sides(project):
    project.write("a.cu", '#ifdef __CUDA_ARCH__\n#include "on device.h"\n#else\n#include <host.h>\n#endif')
    project.write("b.c", '#include <stdio.h>\n#include "on device.h"')
    project.write("on device.h", "int onDevice;")
    project.write("inc/host.h", "")
    rules = project.cc("-MM", "-Iinc", "a.cu", "b.c").stdout.replace(" \\\n ", "")
    assert rules == "a.o: a.cu on\\ device.h inc/host.h\nb.o: b.c on\\ device.h\n"

    project.cc("-c", "-Iinc", "a.cu", "-o", "inc/x.o", "-MD", "-Xcompiler", "-MP,-MT,inc/y.o")
    rule = (project.folder / "inc/x.d").read_text()
    assert rule.startswith("inc/y.o: a.cu")
    assert "/cuda_runtime.h:\n" in rule
    assert "int onDevice;" in project.cc("-E", "-Iinc", "a.cu").stdout


def test_a_precompiled_header_follows_its_file_and_the_flags(project):
    project.write("a.cu", PRINTS_VALUE)
    cache = project.folder / "cache"

    def build(define):
        arguments = ["a.cu", "--precompile-header", "value.h", "-Iinc", define, "-run"]
        output = project.cc(*arguments, env={"REWARP_CACHE_DIR": str(cache)}).stdout
        return int(output), len(list(cache.glob("*/*.pch")))

    project.write("inc/value.h", "constexpr int VALUE = BASE + 1;")
    assert [build("-DBASE=10"), build("-DBASE=10"), build("-DBASE=20")] == [(11, 2), (11, 2), (21, 4)]
    project.write("inc/value.h", "constexpr int VALUE = BASE + 2;")
    assert build("-DBASE=20") == (22, 6)


def test_relocatable_code_links_from_objects_archives_and_shared_libraries(project):
    project.cc("-dc", "-Xcompiler", "-fPIC", *SEPARABLE)
    project.cc("-lib", "counter.o", "-o", "libcounter.a")
    project.cc("-lcounter", "-L.", "main.o", "report.o")
    assert project.run("./a.out") == SEPARABLE_OUTPUT

    project.cc("-dlink", "main.o", "libcounter.a", "-o", "linked.o")
    objects = ["main.o", "report.o", "linked.o", "libcounter.a"]
    project.run("g++", *objects, f"-L{project.home}/lib64", "-lcudadevrt", "-lcudart", "-o", "by_host")
    assert project.run("./by_host") == SEPARABLE_OUTPUT

    project.cc("-shared", *objects, "-o", "libwhole.so")
    assert project.cc("./libwhole.so", "-run").stdout == SEPARABLE_OUTPUT

    assert "twice" in project.cc("main.o", "report.o", status=3).stderr


def test_relocatable_files_may_share_a_name(project):
    project.write("a.cu", 'static __global__ void k() { printf("%d", N); }\nvoid F() { k<<<1, 1>>>(); }')
    project.write(
        "main.cpp", "#include <cuda_runtime.h>\nvoid f1(), f2();\nint main() { f1(), f2(), cudaDeviceSynchronize(); }"
    )
    for number in (1, 2):
        project.cc("-dc", "a.cu", f"-DN={number},F=f{number}", "-o", f"{number}.sort.o")
    assert project.cc("1.sort.o", "2.sort.o", "main.cpp", "-run").stdout == "12"


def test_nvidias_toolkit_is_never_used(project):
    project.write("nvidia/include/crt/host_runtime.h", "")
    project.write("nvidia/include/cufft.h", "")
    for name in ("include/cuda_runtime.h", "lib64/libcudart.so", "lib64/libcudart_static.a", "lib64/libcufft.so"):
        project.write(f"nvidia/{name}", "#error NVIDIA's own")
    nvidia = project.folder / "nvidia"
    flags = [f"-I{nvidia}/include", f"-L{nvidia}/lib64", "-lcudart", "-lcufft", nvidia / "lib64/libcudart_static.a"]
    assert project.cc(PROJECTS / "toolkit/main.cpp", *flags, "-run").stdout == TOOLKIT_OUTPUT

    for name in ("a.cu", "a.cpp"):
        project.write(name, "#include <cufft.h>")
        searched_unasked = {"CPLUS_INCLUDE_PATH": f"{nvidia}/include"}
        assert "rewarp has no <cufft.h>" in project.cc("-c", name, status=3, env=searched_unasked).stderr
        assert not (project.folder / "a.o").exists()


def test_the_host_compiler_alone_uses_the_toolkit(project):
    home = project.home
    project.run("g++", PROJECTS / "toolkit/main.cpp", f"-I{home}/include", f"-L{home}/lib64", "-lcudart")
    assert project.run("./a.out") == TOOLKIT_OUTPUT


@pytest.mark.parametrize(
    ("name", "setting", "expected"),
    [
        ("separable", "CMAKE_CUDA_COMPILER={}/bin/nvcc", SEPARABLE_OUTPUT),
        ("toolkit", "CUDAToolkit_ROOT={}", TOOLKIT_OUTPUT),
    ],
)
def test_cmake(project, name, setting, expected):
    project.run("cmake", "-S", PROJECTS / name, "-B", "a build", "-G", "Ninja", "-D" + setting.format(project.home))
    project.run("cmake", "--build", "a build")
    assert project.run("a build/program") == expected
    assert "no work to do" in project.run("cmake", "--build", "a build")


def test_an_installed_prefix_can_be_moved(project):
    project.run("cmake", "--install", project.home.parents[2], "--prefix", "installed")
    moved = shutil.move(project.folder / "installed", project.folder / "moved prefix")
    # A wheel holds no links, and leaves out the C++ library.
    assert [path.name for path in moved.rglob("*") if path.is_symlink()] == ["librewarp.so"]
    project.write("a.cu", PRINTS_VALUE)
    assert project.run(moved / "share/rewarp/cuda/bin/nvcc", "a.cu", "-DVALUE=7", "-run") == "7\n"
    assert str(moved) in project.run("ldd", "a.out")


def test_a_source_with_openmp_is_read_without_cc_too(project):
    project.write("a.cu", "#include <omp.h>\n__global__ void idle() {}\nint main() { return omp_get_thread_num(); }\n")
    result = project.rewarp("info", "a.cu")
    assert result.status == 0 and "idle" in result.stdout, result.stderr


def test_host_code_may_name_a_constant_device_variable(project):
    source = """
        __device__ const int table[3] = {1, 2, 3};
        __device__ const int unread = 7;
        __constant__ const int fixed = 1;
        __global__ void show(int i, const int* address) { printf("%d %d\\n", table[i], address == table); }
        int main() {
          int copy[3] = {}, one = 0, *address = nullptr;
          if (cudaMemcpyFromSymbol(copy, table, sizeof copy) || cudaMemcpyFromSymbol(&one, unread, 4)) return 1;
          if (cudaMemcpyFromSymbol(copy, fixed, 4)) return 1;
          copy[2] = copy[0] * copy[1] * one;
          if (cudaMemcpyToSymbol(table, copy, sizeof copy) || cudaGetSymbolAddress((void**)&address, table)) return 2;
          show<<<1, 1>>>(2, address);
          return cudaDeviceSynchronize();
        }"""
    project.write("a.cu", source)
    project.cc("a.cu")
    assert project.run("./a.out") == "14 1\n"


def test_endless_recursion_is_a_stack_overflow(project):
    source = """
        __device__ int depth(volatile int* p) { return depth(p) ? *p : 2; }
        __global__ void dive(int* p) { *p = depth(p); }
        int main() { dive<<<1, 1>>>(nullptr); return cudaDeviceSynchronize() != cudaErrorLaunchFailure; }"""
    project.write("a.cu", source)
    project.cc("a.cu")
    for check in (0, 1):
        environment = os.environ | {"REWARP_CHECK": str(check)}
        done = subprocess.run(
            "./a.out", cwd=project.folder, env=environment, capture_output=True, text=True, check=False
        )
        assert done.returncode == check and "stack overflow: the recursion is too deep" in done.stderr, done.stderr
