import json
import signal
import subprocess
import sys
import threading

import pytest

from tests.builder.replies import GOOD, REQUEST, TO_CELSIUS, block, own
from tests.model_server import ModelServer


def test_ask_shows_its_work_on_stderr_and_only_the_answer_on_stdout(cli, model):
    model.add(GOOD)
    done = cli("ask", REQUEST)
    assert (done.code, done.out) == (0, "99.5\n")
    assert all(part in done.err for part in ("Searched", "return celsius * 9 / 5 + 32", "evidence: checked"))
    assert cli("ask", REQUEST.replace("37.5", "-12")).out == "10.4\n"


def test_ask_as_json(cli, solved):
    data = json.loads(cli("ask", REQUEST, "--json").out)
    wanted = {
        "answer": 99.5,
        "outcome": "reused",
        "function": "celsius_to_fahrenheit",
        "version": 1,
        "evidence": "checked",
        "model_calls": 0,
        "tokens": 0,
    }
    assert data.items() >= wanted.items()
    assert "celsius_to_fahrenheit" in cli("logs", data["run_id"]).out


def test_an_empty_request_gets_two_lines(cli):
    done = cli("ask", " ")
    assert (done.code, done.out, len(done.err.splitlines())) == (1, "", 2)


def test_review_without_a_terminal_is_refused(cli, fz, model):
    model.add(GOOD)
    assert (cli("ask", REQUEST, "--review").code, own(fz)) == (1, [])


def test_right_and_wrong_act_on_the_latest_answer(cli, model):
    model.add(block("def celsius_to_fahrenheit(celsius: float):\n    return celsius + 62"), GOOD)
    cli("ask", REQUEST)
    assert "confirmed" in cli("right").out
    cli("ask", REQUEST.replace("37.5", "100"))
    assert cli("wrong", "212").out == "212.0\n"


def test_a_request_and_a_correction_may_start_with_a_minus_sign(cli, model):
    model.add(GOOD.replace("37.5", "-40"))
    assert cli("ask", "-40 degrees Celsius in Fahrenheit", "-q").out == "-40.0\n"
    assert cli("wrong", "-40").out == "-40.0\n"


def test_a_correction_may_have_thousands_separators(cli, model):
    code = "def grams(kilos: float):\n    return kilos * {}"
    model.add(block(code.format(100)), block(code.format(1000)))
    cli("ask", "1.2 kg in grams")
    assert cli("wrong", "1,200").out == "1200.0\n"


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
def test_ctrl_c_in_mid_build_stores_nothing(fz, python):
    writing, release = threading.Event(), threading.Event()

    def hang(_):
        writing.set()
        release.wait(60)
        return GOOD

    with ModelServer() as server:
        server.add(hang)
        command = [
            sys.executable,
            "-m",
            "functionz",
            "ask",
            REQUEST,
            "-q",
            "--model",
            "m",
            "--base-url",
            server.url,
        ]
        restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731 - a background job ignores it
        process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=restore)
        assert writing.wait(60)
        process.send_signal(signal.SIGINT)
        error = process.communicate(timeout=60)[1]
        release.set()
    assert (process.returncode, len(error.splitlines())) == (130, 1)
    assert (own(fz), fz.host.runs.recent(1)[0].status) == ([], "cancelled")


def test_tidy_finds_duplicates_by_behaviour_and_archives_only_on_request(cli, fz, solved):
    fz.add_function("warmth", code="def warmth(t):\n    return 32 + t * 1.8")
    fz.add_function("cooler", code="def cooler(t):\n    return 32 + t * 1.7")
    fz.add_function("broken", code="def broken(t):\n    return t", examples=[(1, 2)], force=True)
    found = {item["name"]: item["kind"] for item in json.loads(cli("tidy", "--json").out)}
    assert (found, len(own(fz))) == ({"celsius_to_fahrenheit": "duplicate", "broken": "failing"}, 4)
    cli("tidy", "--archive", "--only", "duplicate")
    assert own(fz) == ["broken", "cooler", "warmth"]


def test_a_function_that_scales_a_percentage_is_no_duplicate_of_one_that_does_not(cli, fz, model):
    model.add(block("def tip(bill: float, rate: float):\n    return bill * rate / 100", "tip(83, 18)"))
    fz.ask("What is the tip on a bill of 83 dollars at 18%?")
    fz.add_function("multiply", code="def multiply(a, b):\n    return a * b")
    assert json.loads(cli("tidy", "--json").out) == []


def test_stats_counts_reuse_and_saved_tokens_from_the_log(cli, fz, solved):
    fz.ask(REQUEST)
    fz.ask(REQUEST)
    stats = json.loads(cli("stats", "--json").out)
    assert (stats["requests"], stats["reused_free"], stats["tokens_saved"]) == (3, 2, 2 * solved.tokens)
    assert "67%" in cli("stats").out


def test_eval_runs_on_a_fresh_library_beside_two_baselines(cli, fz, model, tmp_path):
    rows = [
        {"request": REQUEST, "expected": 99.5, "family": "up"},
        {"request": REQUEST.replace("37.5", "0"), "expected": 32, "family": "other"},
        {"request": "Convert 50 degrees Fahrenheit to Celsius", "expected": 11, "family": "down"},
    ]
    (tmp_path / "set.jsonl").write_text("\n".join(map(json.dumps, rows)))
    model.add(GOOD, block(TO_CELSIUS), "99.5.", "30", "11", block("result = 99.5"), "oops(", "x = 1")
    summary = {row["method"]: row for row in json.loads(cli("eval", "set.jsonl", "--json").out)["summary"]}
    assert [row["right"] for row in summary.values()] == [2, 2, 1]
    assert (summary["functionz"]["reused"], summary["functionz"]["wrong_reuse"], own(fz)) == (1, 1, [])


def test_evals_report_fits_a_terminal_with_one_line_for_each_request(cli, model, tmp_path):
    (tmp_path / "set.jsonl").write_text(json.dumps({"request": REQUEST, "expected": 99.5, "role": "first"}))
    model.add(GOOD, "It is\nwarm", block("result = 99.5"))
    done = cli("eval", "set.jsonl")
    assert max(map(len, done.out.splitlines())) <= 80 and done.out.count("tokens") == 3
    assert "it is warm" in done.err


def test_eval_names_a_bad_line(cli, tmp_path):
    (tmp_path / "set.jsonl").write_text('{"request": "a", "expected": 1}\n{"request": "b"}')
    assert "line 2" in cli("eval", "set.jsonl").err
