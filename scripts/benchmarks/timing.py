"""Times whole processes, and prints figures beside their targets."""

import os
import shlex
import statistics
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

SPAMNB = shlex.quote(str(Path(sys.executable).with_name("spamnb")))
PYTHON = shlex.quote(sys.executable)

# A child inherits its parent's peak memory, so a small process does the measuring.
_MEASURE = """
import os, sys, time
start = time.perf_counter()
_, status, used = os.wait4(os.posix_spawnp("sh", ["sh", "-c", sys.argv[1]], os.environ), 0)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1000)
sys.exit(status != 0)
"""


class Cost(NamedTuple):
    wall: float
    cpu: float
    """Workers included."""
    megabytes: float
    """The peak of the largest process."""

    def __str__(self) -> str:
        return f"{self.wall:.3f} s wall, {self.cpu:.3f} s CPU, {self.megabytes:.0f} MB"


def measure(command: str, folder: Path) -> Cost:
    done = subprocess.run(
        [sys.executable, "-S", "-c", _MEASURE, f"exec >/dev/null; {command}"],
        cwd=folder,
        env=os.environ | {"XDG_DATA_HOME": str(folder / "data"), "SPAMNB_MODEL": ""},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise RuntimeError(f"{command} failed: {done.stderr}")
    return Cost(*map(float, done.stdout.split()))


def in_turns(
    folder: Path, *commands: str, turns: int = 3, before: Callable[[int], object] = int
) -> list[Cost]:
    """The median cost of each command. `before` prepares each turn, untimed."""
    rounds = []
    for turn in range(turns):
        before(turn)
        rounds.append([measure(command, folder) for command in commands])
    return [Cost(*map(statistics.median, zip(*costs))) for costs in zip(*rounds)]  # noqa: B905


def show(name: str, figure: str, target: str) -> None:
    print(f"{name}: {figure} (target: {target})", flush=True)


def show_speed_up(name: str, ours: Cost, theirs: Cost, target: str) -> None:
    wall, cpu = theirs.wall / ours.wall, theirs.cpu / ours.cpu
    show(name, f"{wall:.2f} times as fast in wall time, {cpu:.2f} in CPU time", target)
    print(f"  spamnb {ours}; peer {theirs}", flush=True)
