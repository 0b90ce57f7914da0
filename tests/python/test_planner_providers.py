"""The planner's remote providers, against a server that each test starts on loopback."""

import email.utils
import json
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import yaml
from conftest import ROOT

CUMSUM = (ROOT / "examples/planner/cumsum.cu", "--spec", ROOT / "examples/planner/spec.yaml")
KEY = "sk-Zq81mTest7Only40Xw5Lp93Rb"
SCAN = "reduce(fadd, k <= c, x[r * cols + k])"


def plan(value=SCAN, row="r", **more):
    axes = [{"name": name, "extent": extent} for name, extent in ((row, "rows"), ("c", "cols"), ("k", "cols"))]
    output = {"tensor": "y", "index": f"{row} * cols + c", "value": value.replace("r *", f"{row} *")}
    return {"plan": {"axes": axes, "outputs": [output]} | more}


def says(content, finish_reason="stop", **message):
    text = content if isinstance(content, str | None) else json.dumps(content)
    choice = {"index": 0, "finish_reason": finish_reason, "message": {"role": "assistant", "content": text} | message}
    usage = {"prompt_tokens": 900, "completion_tokens": 70, "total_tokens": 970}
    return 200, {}, json.dumps({"model": "served-1", "choices": [choice], "usage": usage})


def fails(status, message="no", headers=None, **error):
    return status, headers or {}, json.dumps({"error": {"message": message} | error})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append({"path": self.path, "key": self.headers["Authorization"], "at": time.time()} | body)
        reply = server.replies[min(len(server.requests), len(server.replies)) - 1]
        if reply is None:
            server.ended.wait()
            return
        status, headers, text = reply() if callable(reply) else reply
        self.send_response(status)
        for name, value in ({"Content-Length": len(text)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    """Gives its replies in turn, and then the last again. None is no reply at all."""

    def __init__(self, rewarp):
        super().__init__(("127.0.0.1", 0), Handler)
        self.rewarp = rewarp
        self.url = f"http://127.0.0.1:{self.server_port}/v1/chat/completions"
        self.kernel = CUMSUM
        self.replies = []
        self.requests = []
        self.ended = threading.Event()

    def handle_error(self, *_):
        """A client may hang up on a reply that is too long."""

    def ask(
        self, *replies, provider="openai-compatible", key=KEY, command=("info", "--proof-time=60"), flags=(), env=()
    ):
        """The cache of plans does not carry over between tests, since each has a URL of its own."""
        self.replies = replies
        url = self.url if "@" in self.url else self.url.replace("/v1", f"/{self.rewarp.folder.name}")
        chosen = ("--allow-llm-plan", f"--llm-provider={provider}", f"--llm-base-url={url}")
        keys = {"OPENAI_API_KEY": "", "DEEPSEEK_API_KEY": ""}
        keys["DEEPSEEK_API_KEY" if provider == "deepseek" else "OPENAI_API_KEY"] = key
        result = self.rewarp(*command, *self.kernel, *chosen, *flags, "--json", env=keys | dict(env))
        files = [path.read_text(errors="replace") for path in self.rewarp.folder.rglob("*") if path.is_file()]
        assert not any(KEY[5:15] in text for text in (result.stdout, result.stderr, *files))
        return result


@pytest.fixture
def server(rewarp):
    with Server(rewarp) as started:
        threading.Thread(target=started.serve_forever, args=(0.01,), daemon=True).start()
        yield started
        started.ended.set()
        started.shutdown()


def outcomes(result):
    return [call["outcome"] for call in result.json["llm_calls"]]


@pytest.mark.parametrize(
    ("provider", "limit"), [("openai-compatible", "max_completion_tokens"), ("deepseek", "max_tokens")]
)
def test_request_usage_and_cache(server, provider, limit):
    result = server.ask(says(plan()), provider=provider, flags=["--llm-model=asked-1"])
    assert (result.status, result.json["intents"][0]["proof"]) == (0, "this_shape")
    [request] = server.requests
    assert (request["key"], request["model"], request["temperature"]) == (f"Bearer {KEY}", "asked-1", 0)
    assert request["response_format"] == {"type": "json_object"}
    assert request[limit] > 0
    told = "".join(message["content"] for message in request["messages"])
    assert all(part in told for part in ("json", CUMSUM[0].read_text(), "plan(x: f32*, y: f32*, rows: i32, cols: i32)"))
    assert str(ROOT) not in told
    assert f"cumsum.cu to http://127.0.0.1:{server.server_port}/" in result.stderr
    [call] = result.json["llm_calls"]
    assert (call["provider"], call["model"], call["prompt_tokens"], call["completion_tokens"]) == (
        provider,
        "served-1",
        900,
        70,
    )

    again = server.ask(fails(400), provider=provider, key="", flags=["--llm-model=asked-1"])
    assert (again.json["planner"]["verdict"], outcomes(again), len(server.requests), again.stderr) == (
        "proved",
        [],
        1,
        "",
    )


def test_nothing_is_sent_without_the_flag(rewarp, server):
    result = rewarp("info", *CUMSUM, "--llm-provider=openai-compatible", f"--llm-base-url={server.url}", "--json")
    assert (result.status, len(result.diagnostics("unused_flag")), server.requests) == (0, 2, [])


def test_plausible_plan_is_refuted_and_repaired(server):
    exclusive = plan(f"{SCAN} - x[r * cols + c]")
    scaffold = ("run", "--backend=ascendc", "--target=scaffold", "--out=port")
    result = server.ask(says("Sure!"), says(exclusive), says(plan(row="models_word")), command=scaffold)
    assert (result.status, outcomes(result)) == (0, ["llm_bad_reply", "plan_refuted", "proved"])
    assert "is not JSON" in server.requests[1]["messages"][-1]["content"]
    feedback = server.requests[2]["messages"][-1]["content"]
    assert "y[0, 0] is 0, expected" in feedback
    assert "x[0, 0] = " in feedback
    project = [path for path in (server.rewarp.folder / "port").rglob("*") if path.is_file()]
    assert not any(b"models_word" in path.read_bytes() for path in project)


def test_users_data_is_in_no_counterexample(rewarp, server):
    """The prover gives up on a plan for too few rows, so it is a run that refutes it."""
    spec = yaml.safe_load(CUMSUM[2].read_text())
    spec["source"].pop("files", None)
    spec["tensors"]["x"]["init"] = {"file": "x.npy"}
    np.save(rewarp.folder / "x.npy", np.full((6, 70), 4321, np.float32))
    (rewarp.folder / "spec.yaml").write_text(yaml.safe_dump(spec))
    server.kernel = CUMSUM[0], "--spec", "spec.yaml"
    short = plan()
    short["plan"]["axes"][0]["extent"] = "rows - 1"
    assert outcomes(server.ask(says(short), says(plan()))) == ["plan_refuted", "proved"]
    feedback = server.requests[1]["messages"][-1]["content"]
    assert "x[0, 0] = " in feedback
    assert "4321" not in feedback


def test_person_answers_the_hand_off(rewarp, server):
    result = server.ask(says(plan("reduce(fadd, k, x[r * cols + k])")))
    assert (result.status, result.error["code"], outcomes(result)) == (1, "plan_refuted", ["plan_refuted"] * 2)
    assert json.loads((rewarp.folder / result.json["session"] / "planner_report.json").read_text())["llm_calls"]
    path = rewarp.folder / result.json["planner"]["hand_off"]
    path.write_text(path.read_text().replace("fadd, k,", "fadd, k <= i2,"))
    ported = rewarp("run", *CUMSUM, "--backend=ascendc", "--target=scaffold", "--out=port", "--plan", path, "--json")
    assert (ported.status, ported.json["planner"]["verdict"]) == (0, "proved")


def test_answer_is_a_plan_file_too(rewarp):
    (rewarp.folder / "plan.json").write_text(json.dumps(plan(), indent=2))
    result = rewarp("info", *CUMSUM, "--plan=plan.json", "--proof-time=60", "--json")
    assert (result.status, result.json["intents"][0]["proof"]) == (0, "this_shape")


FAILURES = {
    "tolerance": (says(plan() | {"tolerance": {"atol": 9}}), "llm_bad_reply", "`tolerance`", 2),
    "code": (says(plan(code="int main() {}")), "llm_bad_reply", "`code`", 2),
    "second statement": (says(plan(f"{SCAN}) x[0] = (f32(0)")), "llm_bad_reply", "one expression", 2),
    "odd name": (says(plan(row='r "*/ #include"')), "llm_bad_reply", "must be a name", 2),
    "ill-typed": (says(plan("x[0] + rows")), "invalid_plan", "plan.outputs[0]", 2),
    "out of bounds": (says(plan(f"{SCAN} + x[420] * f32(0)")), "invalid_plan", "x[420]", 2),
    "empty": (says(""), "llm_bad_reply", "is empty", 2),
    "blank": (says("   "), "llm_bad_reply", "is empty", 2),
    "deep": (says("[" * 30000 + "]" * 30000), "llm_bad_reply", "must be an object", 2),
    "key as a name": (says(plan(KEY[3:])), "invalid_plan", "[key]", 2),
    "question": (says({"annotation_request": "Sorted?\n\x1b[2J"}), "llm_question", r"Sorted?\x0a\x1b[2J", 1),
    "cannot": (says({"cannot_translate": True, "risks": ["a scan", KEY]}), "llm_refused", "a scan; [key]", 1),
    "refusal": (says(None, refusal="I will not"), "llm_refused", "I will not", 1),
    "filter": (says(None, "content_filter"), "llm_refused", "content filter", 1),
    "length": (says('{"plan": {', "length"), "llm_reply_cut_off", "tokens", 1),
    "resources": (says("", "insufficient_system_resource"), "llm_reply_cut_off", "insufficient_system_resource", 1),
    "short body": ((200, {"Content-Length": 99}, "{"), "llm_reply_cut_off", "closed the connection", 1),
    "oversized": ((200, {}, " " * (2 << 20)), "llm_reply_too_large", "1048576 bytes", 1),
    "page": ((200, {}, "<html>"), "llm_bad_reply", "is not JSON", 1),
    "no choices": ((200, {}, '{"choices": [3]}'), "llm_bad_reply", "chat completion", 1),
    "echo": (fails(400, f"bad header Bearer {KEY}"), "llm_request_failed", "Bearer [key]", 1),
    "redirect": (fails(307, headers={"Location": "/elsewhere"}), "llm_request_failed", "307", 1),
    "long wait": (fails(429, headers={"Retry-After": 3600}), "llm_rate_limited", "3600 s", 1),
    "quota": (fails(429, "pay", code="insufficient_quota"), "llm_rate_limited", "pay", 1),
    "still limited": (fails(429, headers={"Retry-After": 1}), "llm_rate_limited", "after 4 requests", 4),
}


@pytest.mark.parametrize("name", FAILURES)
def test_failure_is_explained_and_handed_off(server, name):
    reply, code, words, requests = FAILURES[name]
    result = server.ask(reply)
    assert (result.status, result.error["code"], len(server.requests)) == (3, code, requests)
    assert words in result.error["message"]
    assert sum(call["requests"] for call in result.json["llm_calls"]) == requests
    assert words in (server.rewarp.folder / result.json["planner"]["hand_off"]).read_text()


def test_timeout(server):
    assert server.ask(None, flags=["--llm-timeout=0.2"]).error["code"] == "llm_timeout"


@pytest.mark.parametrize("form", [lambda: "2", lambda: email.utils.formatdate(time.time() + 3, usegmt=True)])
def test_retry_after_is_honoured(server, form):
    result = server.ask(lambda: fails(503, headers={"Retry-After": form()}), says(plan()))
    assert (result.status, result.json["llm_calls"][0]["requests"]) == (0, 2)
    assert server.requests[1]["at"] - server.requests[0]["at"] >= 1.9


def test_keys(server):
    for provider, key in (("deepseek", ""), ("openai-compatible", "a\r\nX-Other: b")):
        result = server.ask(says(plan()), provider=provider, key=key)
        assert (result.status, result.error["code"], server.requests) == (2, "llm_key", [])
    assert "does not accept the key" in server.ask(fails(401, KEY)).error["message"]
    assert "OPENAI_API_KEY is not set" in server.ask(fails(401), key="").error["message"]
    assert server.requests[-1]["key"] is None


def test_secret_on_the_command_line_is_refused(server):
    assert server.ask(says(plan()), flags=[f"--llm-model={KEY}"]).error["code"] == "bad_usage"
    server.url = server.url.replace("//", f"//user:{KEY}@")
    assert server.ask(says(plan())).error["code"] == "bad_usage"
    assert not server.requests


def test_children_do_not_get_the_key(rewarp, server):
    clang = rewarp.folder / "clang"
    clang.write_text(f'#!/bin/sh\necho "${{OPENAI_API_KEY-unset}}" > "{rewarp.folder}/seen"\nexit 1\n')
    clang.chmod(0o755)
    server.ask(says(plan()), env={"REWARP_CLANG": str(clang), "REWARP_CACHE_DIR": str(rewarp.folder / "cache")})
    assert (rewarp.folder / "seen").read_text() == "unset\n"


def test_loopback_is_not_sent_through_a_proxy(rewarp, server):
    proxy = f"http://127.0.0.1:{server.server_port}"
    assert server.ask(says(plan()), env={"http_proxy": proxy, "no_proxy": "", "NO_PROXY": ""}).status == 0
    assert server.requests[0]["path"].startswith("/")


def test_command_does_not_link_libcurl(rewarp):
    libraries = subprocess.run(["ldd", rewarp.command], capture_output=True, text=True, check=True).stdout
    assert "libc.so" in libraries
    assert "curl" not in libraries
