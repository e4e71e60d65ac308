import signal
import subprocess
import sys
import time

import pandas as pd
import psutil
import pytest

from optuna_swarm.cli import main

COMMAND = [
    sys.executable,
    "-P",
    "-c",
    "from optuna_swarm.cli import main; raise SystemExit(main())",
]
# Its third run waits for as long as the file "hold" exists.
OBJECTIVE = """
import pathlib, time

def objective(trial):
    with open("calls", "a") as calls:
        calls.write("x")
    while pathlib.Path("hold").exists() and len(pathlib.Path("calls").read_text()) > 2:
        time.sleep(0.05)
    return trial.suggest_float("x", 0, 1)
"""


def wait_until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("The condition never held.")


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_bench_then_report(tmp_path, capsys):
    options = "--samplers issa-paper,random --problems classic:sphere --dim 2 --trials 9 --seeds 2"
    assert main(["bench", *options.split(), "--out", str(tmp_path)]) == 0
    printed = capsys.readouterr()
    assert "Error ÷ random" in printed.out
    assert "4/4" in printed.err
    assert list(pd.read_csv(tmp_path / "runs.csv")["evaluations"]) == [9] * 4
    assert (tmp_path / "report.html").exists()

    assert main(["report", str(tmp_path), "--at", "5", "--out", str(tmp_path / "early")]) == 0
    assert "d = 2, 5 evaluations" in capsys.readouterr().out
    assert (tmp_path / "early/tables/d2-n5-verdict.tex").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("bench --samplers isa", "Choose from issa"),
        ("bench --problems cec2005:30", "1 to 25"),
        ("bench --dim 7", "2, 10, 30 or 50"),
        ("bench --samplers tpe --jobs 0", "jobs must be"),
        ("bench --samplers tpe --timeout -1", "timeout must be"),
        ("bench missing.toml", "missing.toml"),
        ("report nowhere", "holds no results"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(
    arguments, message, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    assert main(arguments.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_stopping_loses_no_run_and_leaves_no_process(how, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "my_loss.py").write_text(OBJECTIVE)
    (tmp_path / "hold").touch()
    calls, table = tmp_path / "calls", tmp_path / "out/runs.csv"
    options = "--samplers random --problems my_loss:objective --trials 1 --seeds 4 --out out"
    process = subprocess.Popen(
        [*COMMAND, "bench", *options.split()],
        stderr=subprocess.PIPE,
        text=True,
        # A test runner that was started in the background hands down an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        wait_until(lambda: calls.exists() and calls.read_text() == "xxx")
        wait_until(lambda: len(pd.read_csv(table)) == 2)
        workers = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(getattr(signal, how))
        errors = process.communicate(timeout=60)[1]
    finally:
        process.kill()
    assert process.returncode == (130 if how == "SIGINT" else -9)
    assert "Traceback" not in errors
    assert workers
    wait_until(lambda: all(map(gone, workers)))

    saved = pd.read_csv(table)
    (tmp_path / "hold").unlink()
    assert main(["bench", *options.split()]) == 0
    assert pd.read_csv(table)[:2].equals(saved)
    assert list(pd.read_csv(table)["status"]) == ["ok"] * 4
    assert calls.read_text() == "xxxxx"


def test_help_loads_nothing_heavy():
    code = (
        "import sys, contextlib; from optuna_swarm.cli import main\n"
        "with contextlib.suppress(SystemExit): main(['--help'])\n"
        "print({'numpy', 'optuna', 'pandas'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "bench" in printed
    assert printed.endswith("set()\n")
