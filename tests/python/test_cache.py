"""The cache under faults, through the command, the binding and a program of `rewarp cc`; its command; and sessions."""

import os
import platform
import resource
import shutil
import signal
import stat
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from conftest import COMMAND, Result, Rewarp

SOURCE = """
#include "value.h"
__global__ void k(int* y) { y[threadIdx.x] = VALUE; }
"""
SPEC = "launch: {grid: [1], block: [4]}\ntensors: {y: {dtype: int32, shape: [4], access: write}}"
MAIN = """
#include "kernel.cu"
int main() {
  int* y;
  cudaMallocManaged(&y, 16);
  k<<<1, 4>>>(y);
  return cudaDeviceSynchronize() || printf("%d", y[3]) < 0;
}
"""
# Python ignores the signal for a file that grows past its limit.
BINDING = """
import signal, numpy, rewarp
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
y = numpy.zeros(4, "int32")
rewarp.load("kernel.cu", spec="spec.yaml")(y=y)
print(y[3])
"""
WARNING = "[cache_not_writable]"
NAMESPACE = ["unshare", "--map-root-user", "--mount"]
HASH = "0123456789abcdef" * 2


@dataclass
class User:
    """Runs the kernel in one of the three ways, with a home and a temporary folder of its own."""

    way: str
    folder: Path

    @property
    def environment(self):
        kept = {name: value for name, value in os.environ.items() if name not in ("REWARP_CACHE_DIR", "XDG_CACHE_HOME")}
        return kept | {"HOME": str(self.folder / "home"), "TMPDIR": str(self.folder / "tmp")}

    @property
    def entries(self):
        return self.folder / f"home/.cache/rewarp/entries-{os.geteuid()}"

    def start(self, command, mounts="", env=None, **options):
        """`mounts` is a shell's commands, which change only what this process sees."""
        if mounts:
            if subprocess.run([*NAMESPACE, "true"], capture_output=True).returncode != 0:
                pytest.skip("this system lets no user make a mount namespace")
            command = [*NAMESPACE, "sh", "-ec", f'{mounts}; exec "$@"', "sh", *command]
        options |= {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, cwd=self.folder, env=self.environment | (env or {}), **options)

    def rewarp(self, *arguments, **options):
        return finish(self.start([COMMAND, *arguments], **options))

    def launch(self, number=0, **options):
        run = [COMMAND, "run", "kernel.cu", "--spec=spec.yaml", "--no-session", f"--output=y={number}.npy"]
        commands = {"command": run, "binding": [sys.executable, "-c", BINDING], "program": ["./a.out"]}
        return self.start(commands[self.way], **options)

    def outcome(self, process, number=0):
        """The kernel's value, and the warnings about the cache."""
        result = finish(process)
        assert result.status == 0, result.stderr
        value = np.load(self.folder / f"{number}.npy")[3] if self.way == "command" else int(result.stdout)
        return value, [line for line in result.stderr.splitlines() if WARNING in line]

    def run(self, **options):
        return self.outcome(self.launch(**options))

    def code(self):
        return {path.name: path.stat().st_ino for path in self.entries.glob("*.so")}

    def forget(self, *patterns):
        for pattern in patterns:
            for path in self.entries.glob(pattern):
                path.unlink()

    def become_root(self):
        """Who the user is in a namespace."""
        return self.entries.rename(self.entries.with_name("entries-0"))


def finish(process):
    stdout, stderr = process.communicate(timeout=300)
    return Result(process.returncode, stdout, stderr)


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """A project with its program built, and so with precompiled headers in its cache."""
    user = User("program", tmp_path_factory.mktemp("prepared"))
    Rewarp(user.folder).write(SOURCE, SPEC)
    (user.folder / "value.h").write_text("#define VALUE 7")
    (user.folder / "main.cu").write_text(MAIN)
    (user.folder / "tmp").mkdir()
    assert user.rewarp("cc", "main.cu").status == 0
    assert user.rewarp("info", "kernel.cu", "--no-session").status == 0
    return user.folder


@pytest.fixture(params=["command", "binding", "program"])
def user(request, prepared, tmp_path):
    return User(request.param, shutil.copytree(prepared, tmp_path / "a project"))


def only(*ways):
    return pytest.mark.parametrize("user", ways, indirect=True)


def test_a_kill_in_mid_write_and_then_damage_to_every_entry(user):
    assert user.run() == (7, [])
    made = {path.name: path.read_bytes() for path in user.entries.glob("*.so")}
    user.forget("*.so")

    # The linker's output still fits, and the entry, with its checksum, does not.
    limit = max(map(len, made.values())) - 1
    killed = finish(user.launch(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))))
    assert killed.status == -signal.SIGXFSZ or signal.strsignal(signal.SIGXFSZ) in killed.stderr
    assert {path.stat().st_size for path in user.entries.glob("drafts/*")} == {limit}
    assert user.run() == (7, [])
    assert not list(user.entries.glob("drafts/*"))

    for path in [*user.entries.glob("*.s*"), user.entries / "ledger"]:
        os.truncate(path, path.stat().st_size // 2)
    assert user.run() == (7, [])
    assert {path.name: path.read_bytes() for path in user.entries.glob("*.so")} == made


@only("command")
@pytest.mark.parametrize(
    "suffix", [".pch", *(pytest.param(each, marks=pytest.mark.slow) for each in (".macros", ".prelude"))]
)
def test_a_damaged_precompiled_header(user, suffix):
    for path in user.entries.glob("*" + suffix):
        with path.open("r+b") as file:
            file.seek(path.stat().st_size // 2)
            file.write(b"\xa5" * 64)
    assert user.run() == (7, [])


def test_a_full_disk(user):
    entries = user.become_root()
    mounts = f"""mkdir -p full; mount -t tmpfs -o size=64m none full; cp -a '{entries}' full
        cat /dev/zero > full/filler 2> /dev/null || true"""
    value, [warning] = user.run(mounts=mounts, env={"REWARP_CACHE_DIR": "full"})
    assert value == 7
    assert "No space left on device" in warning
    assert list(user.folder.glob("tmp/rewarp-cache-*/*/*.so"))


def test_a_read_only_home(user):
    user.become_root()
    mounts = "mount --bind home home; mount -o remount,bind,ro home"
    value, [warning] = user.run(mounts=mounts)
    assert value == 7
    assert "Read-only file system" in warning
    # It still serves what it has, and the spare keeps the rest for next time.
    assert not list(user.folder.glob("tmp/*/*/*.pch"))
    spared = {path: path.stat().st_ino for path in user.folder.glob("tmp/*/*/*.so")}
    assert user.run(mounts=mounts) == (7, [warning])
    assert spared and {path: path.stat().st_ino for path in spared} == spared


@only("program")
def test_no_home_and_a_home_that_is_a_file(user):
    for home, cause in [("", "HOME is not set"), (str(user.folder / "main.cu"), "Not a directory")]:
        value, [warning] = user.run(env={"HOME": home})
        assert (value, cause in warning) == (7, True)
        shown = user.rewarp("cache", "--json", env={"HOME": home})
        assert shown.json["kinds"]["code"]["entries"] == 1
        assert cause in shown.diagnostics("cache_not_writable")[0]["message"]
        doctor = user.rewarp("doctor", env={"HOME": home})
        assert (doctor.status, cause in doctor.stdout, "rewarp-cache-" in doctor.stdout) == (0, True, True)
        assert user.rewarp("cache", "clear", env={"HOME": home}).status == 0
    assert not list(user.folder.glob("tmp/*/*/*.so"))


@only("command")
def test_the_compilers_own_trouble_with_the_cache_is_told(user):
    result = user.rewarp("cc", "-c", "kernel.cu", "--precompile-header=value.h", env={"HOME": "main.cu"})
    assert (result.status, result.stderr.count(WARNING)) == (0, 1)


@only("command")
def test_with_no_room_anywhere_a_warm_kernel_runs_and_a_cold_one_says_why(user):
    assert user.run() == (7, [])
    user.become_root()
    mounts = """mount --bind home home; mount -o remount,bind,ro home
        mount -t tmpfs -o size=4k none tmp; cat /dev/zero > tmp/filler 2> /dev/null || true"""
    assert user.run(mounts=mounts) == (7, [])
    for flags in (["-DNEW"], ["-O0"]):
        result = user.rewarp("run", "kernel.cu", "--spec=spec.yaml", "--json", *flags, mounts=mounts)
        assert (result.status, "No space left on device" in result.error["message"]) == (2, True), result.stdout


@only("command", "binding", pytest.param("program", marks=pytest.mark.slow))
def test_a_changed_header_of_the_same_size_and_time(user):
    header = user.folder / "value.h"
    assert user.run() == (7, [])
    before = header.stat()
    header.write_text("#define VALUE 8")
    os.utime(header, ns=(before.st_atime_ns, before.st_mtime_ns))
    if user.way == "program":
        assert user.rewarp("cc", "main.cu").status == 0
    assert user.run() == (8, [])


@only("command")
@pytest.mark.parametrize("name", ['"byte"', "FILE_NAME"])
def test_a_changed_file_that_is_embedded(user, name):
    (user.folder / "value.h").write_text(f'#define FILE_NAME "byte"\nconstexpr int VALUE =\n# embed {name}\n;')
    for value in (3, 4):
        (user.folder / "byte").write_bytes(bytes([value]))
        assert user.run() == (value, [])


@only("command")
def test_a_header_that_appears_or_goes(user):
    for name, text in {
        "value.h": '#include "lib/outer.h"',
        "lib/outer.h": '#include "inner.h"\n#if __has_include(<more.h>)\n#define VALUE 10 * INNER\n#else\n'
        "#define VALUE INNER\n#endif",
        "far/inner.h": "#define INNER 1",
    }.items():
        (user.folder / name).parent.mkdir(exist_ok=True)
        (user.folder / name).write_text(text)
    (user.folder / "spec.yaml").write_text(SPEC + "\nsource: {include_dirs: [far]}")
    assert user.run() == (1, [])
    (user.folder / "lib/inner.h").write_text("#define INNER 2")
    assert user.run() == (2, [])
    (user.folder / "far/more.h").touch()
    assert user.run() == (20, [])
    (user.folder / "far/more.h").unlink()
    assert user.run() == (2, [])


@only("command")
def test_scratch_folders_of_killed_commands_go_after_a_day(user):
    ended = subprocess.Popen(["true"])
    ended.wait()
    old, recent, public = (f"rewarp-scratch-{ended.pid}-{letter * 6}" for letter in "abc")
    kept = {recent, public, f"rewarp-scratch-{os.getpid()}-dddddd", f"rewarp-scratch-{ended.pid}", "rewarp-master"}
    for name in {old, *kept}:
        (user.folder / "tmp" / name).mkdir(0o755 if name == public else 0o700)
        (user.folder / "tmp" / name / "inside").touch()
        if name != recent:
            os.utime(user.folder / "tmp" / name, (0, 0))
    assert user.run() == (7, [])
    assert {path.name for path in (user.folder / "tmp").iterdir()} == kept


def test_another_cpu_gets_code_of_its_own(user):
    assert user.run() == (7, [])
    own = user.code()
    assert user.run(env={"REWARP_CPU": "x86-64" if platform.machine() == "x86_64" else "generic"}) == (7, [])
    assert len(user.code()) == 2 * len(own)
    assert own.items() <= user.code().items()

    lines = Path("/proc/cpuinfo").read_text().splitlines()
    fewer = [line.rpartition(" ")[0] if line.startswith(("flags", "Features")) else line for line in lines]
    (user.folder / "cpuinfo").write_text("\n".join(fewer))
    entries = user.become_root()
    assert user.run(mounts="mount --bind cpuinfo /proc/cpuinfo") == (7, [])
    assert len(list(entries.glob("*.so"))) == 3 * len(own)


@only(*(pytest.param(way, marks=pytest.mark.slow) for way in ("command", "binding")), "program")
@pytest.mark.parametrize("bound", ["", "1M"])
def test_eight_processes_on_a_cold_cache_that_is_being_cleared(user, bound):
    shutil.rmtree(user.folder / "home")
    processes = [user.launch(number, env={"REWARP_CACHE_SIZE": bound}) for number in range(8)]
    while bound and any(process.poll() is None for process in processes):
        assert user.rewarp("cache", "clear").status == 0
    assert [user.outcome(process, number) for number, process in enumerate(processes)] == [(7, [])] * 8
    assert not [*user.entries.glob("drafts/*"), *user.folder.glob("tmp/*")]
    assert bound or user.code()


@only("command")
def test_the_bound_holds_with_a_header_that_is_larger(user):
    assert user.rewarp("cache", "--json").json["bytes"] > 1e6
    assert user.run(env={"REWARP_CACHE_SIZE": "1M"}) == (7, [])
    shown = user.rewarp("cache", "--json", env={"REWARP_CACHE_SIZE": "1M"}).json
    assert (
        sum(path.stat().st_size for path in user.entries.glob("*.*")) <= shown["bytes"] <= shown["bound_bytes"] == 1e6
    )
    assert user.code()


@only("program")
def test_showing_and_clearing_spare_the_users_files(user):
    assert user.run() == (7, [])
    directory = user.entries.parent
    own = [directory / "notes.txt", directory / f"{HASH}.so", user.entries / "model.so", user.entries / f"{HASH}.jpg"]
    own.append(user.folder / "linked/data")
    for path in own:
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(bytes(2_000_000))
    (user.entries / f"extension-{HASH}").symlink_to(user.folder / "linked")

    text = user.rewarp("cache").stdout
    assert all(words in text for words in (str(directory), "of at most 5.0 GB", "precompiled headers"))
    shown = user.rewarp("cache", "--json").json
    assert (shown["directory"], shown["kinds"]["code"]["entries"]) == (str(directory), 1)
    assert shown["bytes"] == sum(kind["bytes"] for kind in shown["kinds"].values())

    for words in (["clean"], ["clear", "code", "everything"], ["trim", "code"]):
        assert user.rewarp("cache", *words).status == 2
    assert user.rewarp("cache", "--json", env={"REWARP_CACHE_SIZE": "lots"}).error["code"] == "bad_environment"
    assert user.rewarp("cache", "clear", "code", "--json").json["removed"] == shown["kinds"]["code"]
    assert 0 < user.rewarp("cache", "trim", "--json", env={"REWARP_CACHE_SIZE": "1M"}).json["bytes"] <= 1e6
    assert user.rewarp("cache", "clear", "--json").json["entries"] == 0
    assert all(path.exists() for path in own)


ENTRY = """
import os, signal, sys
from rewarp_patch import cache

def fill(folder):
    print("filled")
    (folder / "library").write_bytes(bytes(600_000))
    if "die" in sys.argv:
        os.kill(os.getpid(), signal.SIGKILL)

path = cache.entry("extension-" + sys.argv[1] * 32, fill)
assert (path / "library").read_bytes() == bytes(600_000)
if "wait" in sys.argv:
    print(flush=True)
    input()
"""


@only("binding")
def test_the_patchs_entries_follow_the_same_rules(user):
    def start(*words, **options):
        return user.start([COMMAND, "patch", "--no-session", sys.executable, "-c", ENTRY, *words], **options)

    def folders():
        return "".join(sorted(path.name[-1] for path in user.entries.glob("extension-*")))

    shutil.rmtree(user.folder / "home")
    assert finish(start("a", "die")).status != 0
    assert (folders(), len(list(user.entries.glob("drafts/*")))) == ("", 1)
    assert finish(start("a")).stdout == "filled\n"
    assert not list(user.entries.glob("drafts/*"))
    os.truncate(user.entries / f"extension-{'a' * 32}/library", 10)
    assert finish(start("a")).stdout == "filled\n"

    holder = start("a", "wait", stdin=subprocess.PIPE)
    assert holder.stdout.readline() == "\n"
    assert finish(start("b", env={"REWARP_CACHE_SIZE": "1M"})).status == 0
    assert folders() == "ab"
    assert user.rewarp("cache", "clear", "--json").json["in_use"]["entries"] == 1
    assert folders() == "a"
    holder.communicate("\n")
    assert finish(start("c", env={"REWARP_CACHE_SIZE": "1M"})).status == 0
    assert folders() == "c"

    result = finish(start("d", env={"HOME": "main.cu"}))
    assert (result.status, result.stderr.count(WARNING)) == (0, 1), result.stderr
    assert user.rewarp("cache", "clear", "--json", env={"HOME": "main.cu"}).json["removed"]["entries"] == 1


EXTENSION = """
import ctypes, torch
from torch.utils.cpp_extension import load_inline
source = '__global__ void k(int* y) { *y = 7; }\\nextern "C" void launch(int* y) { k<<<1, 1>>>(y); }'
y = torch.zeros(1, dtype=torch.int32)
library = load_inline("seven", "", source, is_python_module=False, no_implicit_headers=True)
ctypes.CDLL(library).launch(ctypes.c_void_p(y.data_ptr()))
print(y.item())
"""


@pytest.mark.slow
@only("binding")
def test_an_extension_survives_damage_and_a_cache_that_cannot_be_written(user, torch_python):
    def build(**options):
        result = user.rewarp("patch", "--no-session", torch_python, "-c", EXTENSION, **options)
        return result.stdout, result.stderr.count(WARNING)

    assert build() == ("7\n", 0)
    for patterns in (["object-*", "extension-*/*.so", "inline-*/*"], ["manifest-*", "overlay-*/c10/core/*.h"]):
        for pattern in patterns:
            assert [path.write_bytes(b"\xff" * 99) for path in user.entries.glob(pattern)], pattern
        assert build() == ("7\n", 0)
    assert user.rewarp("cache", "clear").status == 0
    assert {path.name for path in user.entries.iterdir()} == {"drafts", "ledger"}
    assert build(env={"HOME": "main.cu"}) == ("7\n", 1)


@pytest.mark.parametrize("command", [["info", "kernel.cu", "--spec=spec.yaml"], ["patch"]])
def test_sessions_are_private_and_bounded_and_spare_the_users_files(rewarp, command):
    rewarp.write(SOURCE.replace('#include "value.h"', "#define VALUE 7"), SPEC)
    root = rewarp.folder / "records"

    def save():
        before = set(root.iterdir())
        words = ["true"] if command == ["patch"] else []
        assert rewarp(*command, "--session-root=records", *words, env={"REWARP_SESSIONS_KEPT": "2"}).status == 0
        [session] = set(root.iterdir()) - before
        return session

    lookalike, abandoned, draft = root / "20200101-000000-0123abcd", root / ".rewarp-draft-1", root / ".rewarp-draft-2"
    for folder in (lookalike, abandoned, draft):
        folder.mkdir(parents=True)
        (folder / "contract.json").write_text("{}")
    for folder in (lookalike, abandoned):
        os.utime(folder, (0, 0))

    annotated = save()
    assert stat.S_IMODE(annotated.stat().st_mode) == 0o700
    (annotated / "notes.txt").write_text("mine")
    edited = save()
    next(edited.glob("*.json")).write_text("{}")
    copy = shutil.copytree(save(), root / "the good one")
    latest = [save() for _ in range(3)][1:]
    assert set(root.iterdir()) == {lookalike, draft, annotated, edited, copy, *latest}


def test_sessions_are_bounded_in_bytes(rewarp):
    def save(size, **env):
        script = f'head -c {size} /dev/zero > "$REWARP_RECORD_DIR/input"'
        result = rewarp("patch", "--json", "sh", "-c", script, env={"REWARP_SESSIONS_SIZE": "1M"} | env)
        return result.status, sorted(path.stat().st_size for path in rewarp.folder.glob(".rewarp/sessions/*/input"))

    assert save(400_000) == (0, [400_000])
    assert save(400_001) == (0, [400_000, 400_001])
    assert save(400_002) == (0, [400_001, 400_002])
    assert save(1, REWARP_SESSIONS_KEPT="0") == (2, [400_001, 400_002])
    assert save(2_000_000) == (0, [2_000_000])


def test_sessions_that_are_wanted_outlive_the_bounds(rewarp):
    def save(*command):
        before = set(rewarp.folder.glob(".rewarp/sessions/*"))
        assert rewarp(*command, env={"REWARP_SESSIONS_KEPT": "1"}).status == 0
        [session] = set(rewarp.folder.glob(".rewarp/sessions/*")) - before
        return session

    verified = save("patch", "--verify", "true")
    first = save("info", *rewarp.write(SOURCE.replace('#include "value.h"', "#define VALUE 7"), SPEC))
    os.utime(first / ".seal", (2**32, 2**32))
    save("info", first / "input/kernel.cu", "--spec", first / "input/spec.yaml")
    assert first.exists()
    last = save("patch", "true")
    assert set(last.parent.iterdir()) == {verified, last}


def test_patch_runs_where_no_session_can_be_saved(rewarp):
    (rewarp.folder / ".rewarp").write_text("")
    result = rewarp("patch", "--json", "true")
    assert (result.status, len(result.diagnostics("session_not_saved"))) == (0, 1)
