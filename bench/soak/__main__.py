"""Kill commands at random points, fill the disk and lock folders, and check the kiln after each.

python -m bench.soak --kills 1000 --refusals 200 --seed 1
"""

import argparse
import importlib
import itertools
import os
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

from bench.generated import scratch_kiln
from bench.soak.faults import Fault, run
from bench.soak.scenes import SCENES
from bench.soak.world import World
from reflect.cli.app import build_app

COMMANDS = ("accept", "reject", "undo", "run", "index", "watch", *SCENES)
_ROUNDS_A_KILN = 60


def preload():
    build_app()
    for module in (
        "filelock",
        "yaml",
        "frontmatter",
        "reflect.review.run",
        "reflect.index.local",
        "chromadb",
        "chromadb.api.rust",
        "huggingface_hub.file_download",
    ):
        importlib.import_module(module)


class Soak:
    def __init__(self, scratch, seed, commands):
        self.scratch, self.rng = scratch, random.Random(seed)
        self.rounds, self.world, self.worlds = 0, None, {}
        self.usual = {command: self.round(command, lambda: Fault(kill_at_write=0)) for command in commands}

    def world_for(self, command):
        kind = SCENES.get(command, World)
        if self.rounds % _ROUNDS_A_KILN == 0:
            self.worlds.pop(World, None)  # it grows with every round
        if kind not in self.worlds:
            self.worlds[kind] = kind(Path(os.path.realpath(tempfile.mkdtemp(dir=self.scratch))), self.rng)
        return self.worlds[kind]

    def round(self, command, fault_for):
        self.world = self.world_for(command)
        self.rounds += 1
        arguments, fault = self.world.prepare(command), fault_for()
        alongside = self.world.let_the_watcher_work if command == "watch" else None
        result = run(self.world.scratch, arguments, fault, alongside, variables=self.world.variables)
        try:
            killed_on_purpose = result.killed and (fault.kill_at_write or fault.kill_after is not None)
            assert killed_on_purpose or result.status in (0, 1) or (command, result.status) == ("watch", -15)
            assert "Traceback" not in result.stderr
            self.world.check(command)
        except AssertionError:
            print(f"round {self.rounds}: {arguments} with {fault}\n{result}", file=sys.stderr)
            raise
        return result

    def kill(self, command):
        usual = self.usual[command]
        if self.rng.random() < 0.75:
            return self.round(command, lambda: Fault(kill_at_write=self.rng.randint(1, usual.writes))).killed
        return self.round(command, lambda: Fault(kill_after=self.rng.uniform(0, usual.seconds))).killed

    def refuse(self, command):
        def fault():
            world = self.world
            if self.rng.random() < 0.5:
                return Fault(file_size=int(2 ** self.rng.uniform(0, 18)))
            folders = [world.root, world.proposals_folder, world.data_folder, world.cache_folder]
            return Fault(read_only=self.rng.choice([folder for folder in folders if folder.exists()]))

        return self.round(command, fault).status == 1


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument(
        "--refusals", type=int, default=200, help="runs with a full disk or a read-only folder"
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", nargs="+", choices=COMMANDS, default=COMMANDS)
    options = parser.parse_args()
    with scratch_kiln() as kiln:
        preload()
        soak, kills, refused = Soak(kiln.root.parent, options.seed, options.only), Counter(), 0
        for command in itertools.islice(itertools.cycle(options.only), options.kills):
            while not soak.kill(command):  # it finished first
                pass
            kills[command] += 1
        print(f"kills={kills.total()}", *(f"{name}={count}" for name, count in kills.items()), flush=True)
        for command in itertools.islice(itertools.cycle(options.only), options.refusals):
            refused += soak.refuse(command)
    print(f"full_or_read_only={options.refusals} of_which_explained_failures={refused}")


main()
