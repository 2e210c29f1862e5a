import shlex
import subprocess
import sys

import pytest

from scripts.generate import ROOT
from tests.support.builders import write_proposal
from tests.support.command import REFLECT


@pytest.mark.parametrize(
    ("commands", "kills", "refusals"),
    [
        ("accept reject undo", 60, 30),
        ("run index watch", 9, 6),
        ("promote repeat gather split", 8, 4),
        ("into migrate", 12, 4),
    ],
)
def test_a_short_soak(commands, kills, refusals):
    """MemPalace/mempalace#1581"""
    options = f"--kills {kills} --refusals {refusals} --only {commands}".split()
    done = subprocess.run(
        [sys.executable, "-m", "bench.soak", *options], cwd=ROOT, capture_output=True, text=True
    )
    assert done.stdout.startswith(f"kills={kills} "), done.stderr


def test_on_a_disk_that_is_really_full_nothing_is_lost(kiln, tmp_path):
    write_proposal(kiln, "p", "A title")
    (small := tmp_path / "small").mkdir()
    reflect = f"REFLECT_KILN=. {shlex.quote(REFLECT)}"
    script = f"""
        mount -t tmpfs -o size=256k none small || exit 99
        cp -R kiln/.crucible small && cd small && {reflect} init >/dev/null
        cat /dev/zero >.filler 2>/dev/null
        {reflect} proposals accept p; echo "status $?"; ls -A . .crucible/proposals
        rm .filler; {reflect} proposals accept p
    """
    try:
        done = subprocess.run(
            ["unshare", "-rm", "sh", "-c", script], cwd=small.parent, capture_output=True, text=True
        )
    except FileNotFoundError:
        pytest.skip("needs Linux's unshare")
    if done.returncode == 99 or done.stderr.startswith("unshare:"):
        pytest.skip("cannot mount a small file system here")
    assert "No space left on device. Free some disk space" in done.stderr
    listing = [".:", ".crucible", ".filler", ".crucible/proposals:", "p.md"]
    assert done.stdout.split() == ["status", "1", *listing, "Accepted", "p", "→", "a-title.md"]
