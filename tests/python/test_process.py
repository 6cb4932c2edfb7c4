"""Threads, signals, child processes and the command."""

import multiprocessing
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import pytest

import mcsim

ENDLESS = """
state: {x: 0}
step: |
  x += uniform()
  if x < 0: stop
time: {dt: 1}
outputs: {x: x}
run: {max_steps: 1e15, paths: 100}
"""
QUICK = {"outputs": {"x": "normal()"}, "run": {"paths": 1000}}
PATIENCE = 30  # seconds; only a hang takes as long


@pytest.mark.parametrize("call", ["run(s)", "run(s, backend='reference')", "validate(s)", "importance(s)"])
def test_ctrl_c(call):
    # The timer's thread can send the signal only if the call has released the GIL.
    script = f"""
import mcsim, os, signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
s = {ENDLESS!r}
threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    mcsim.{call}
except KeyboardInterrupt:
    print(mcsim.run({QUICK!r}).paths)
    raise SystemExit(7)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=PATIENCE)
    assert (done.returncode, done.stdout, done.stderr) == (7, "1000\n", "")


@pytest.mark.parametrize("study", [mcsim.run, mcsim.importance])
def test_ctrl_c_waits_for_the_checkpoint(study, monkeypatch):
    def interrupt(done, total):
        if done > 1e6:
            raise KeyboardInterrupt

    monkeypatch.setattr(mcsim._studies, "TIME_TO_STOP", 0)
    scenario = {"inputs": {"u": "uniform()"}, "outputs": {"x": "u"}}
    with pytest.raises(KeyboardInterrupt):
        study(scenario, paths=1e13, progress=interrupt, checkpoint="kept")
    assert Path("kept").exists()


def test_a_second_ctrl_c_abandons_the_checkpoint():
    job = Mock()
    job.progress.return_value = (1, 2)
    job.has_ended.side_effect = [KeyboardInterrupt("first"), False, KeyboardInterrupt("second")]
    with pytest.raises(KeyboardInterrupt, match="second"):
        mcsim._studies._finish(job, job.start, None, saves=True)


def test_exit_while_a_run_goes_on():
    script = f"""
import mcsim, threading, time
threading.Thread(target=mcsim.run, args=[{ENDLESS!r}], daemon=True).start()
time.sleep(0.2)
print("done")
raise SystemExit(5)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=PATIENCE)
    assert (done.returncode, done.stdout, done.stderr) == (5, "done\n", "")


def test_progress_is_told_on_the_callers_thread_and_may_end_the_run():
    def give_up(done, total):
        raise TimeoutError(threading.get_ident(), total)

    with pytest.raises(TimeoutError) as caught:
        mcsim.run(ENDLESS, progress=give_up)
    assert caught.value.args == (threading.get_ident(), 100)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_multiprocessing(method):
    expected = mcsim.run(QUICK).digest
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        assert pool.submit(mcsim.run, QUICK).result(PATIENCE).digest == expected
        assert pool.submit(mcsim.run, {"outputs": {"x": "1 +"}}).exception(PATIENCE).line == 2


def test_the_command_has_the_programs_statuses(command):
    assert command("--version").stdout == f"mcsim {mcsim.__version__}\n"
    assert command("run", "absent.yaml").returncode == 2


def test_ctrl_c_reaches_the_command():
    Path("endless.yaml").write_text(ENDLESS)
    with subprocess.Popen([sys.executable, "-m", "mcsim", "run", "endless.yaml"], stdout=subprocess.DEVNULL) as program:
        try:
            # Once it has become the program and has started threads, its handler is in place.
            process = Path(f"/proc/{program.pid}")
            while program.poll() is None and not (
                (process / "comm").read_text() == "mcsim\n" and any(list((process / "task").iterdir())[1:])
            ):
                time.sleep(0.01)
            program.send_signal(signal.SIGINT)
            assert program.wait(PATIENCE) == 130
        finally:
            program.kill()
