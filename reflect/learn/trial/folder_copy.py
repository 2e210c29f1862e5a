"""Copying a task's folder, so that nothing in the copy leads back to the original."""

import os
import shutil
import stat
from collections.abc import Collection
from pathlib import Path

from reflect import files, locations
from reflect.errors import InputError


def snapshot(folder: Path, target: Path, leave_out: Collection[Path]) -> None:
    """Links within the folder point within the copy. Those that leave it become copies of their targets."""
    source = Path(os.path.realpath(folder))
    _Copier(source, target, leave_out).copy_folder(source, target)


def fresh_copy(snapped: Path, target: Path) -> None:
    with files.writing(target):
        shutil.copytree(snapped, target, symlinks=True)


class _Copier:
    def __init__(self, root: Path, target: Path, leave_out: Collection[Path]) -> None:
        self._root = root
        self._copies = {root: target}  # each real tree that is copied, and where to
        self._leave_out = leave_out

    def copy_folder(self, source: Path, target: Path) -> None:
        with files.writing(target):
            target.mkdir(parents=True)
        try:
            entries = sorted(source.iterdir())
        except OSError as error:
            raise InputError(
                f"Cannot read {source}: {error.strerror}.", remedy="Check its permissions."
            ) from error
        for entry in entries:
            if entry.is_symlink():
                self._copy_link(entry, target / entry.name)
            else:
                self._copy(entry, target / entry.name)

    def _copy(self, source: Path, target: Path) -> None:
        if source in self._leave_out or source.name == locations.KILN_FOLDER or self._is_outer_git(source):
            return
        if os.path.isdir(source):
            self.copy_folder(source, target)
        elif os.path.isfile(source):  # not a socket, a device or the target of a broken link
            if not os.access(source, os.R_OK):
                raise InputError(f"Cannot read {source}.", remedy="Check its permissions.")
            with files.writing(target):
                shutil.copy2(source, target)
                target.chmod(target.stat().st_mode | stat.S_IWUSR)

    def _copy_link(self, link: Path, target: Path) -> None:
        real = Path(os.path.realpath(link))
        for original, copy in self._copies.items():
            if real.is_relative_to(original):
                with files.writing(target):
                    target.symlink_to(os.path.relpath(copy / real.relative_to(original), target.parent))
                return
        if self._root.is_relative_to(real):
            raise InputError(
                f"{link} links to {real}, which holds the task's folder itself.", remedy="Remove that link."
            )
        self._copies[real] = target
        self._copy(real, target)

    def _is_outer_git(self, path: Path) -> bool:
        """A worktree's `.git` file names a repository elsewhere, which a commit in the copy would change."""
        if path.name != ".git" or not os.path.isfile(path):
            return False
        named = os.fsdecode(files.read_bytes(path)).removeprefix("gitdir:").strip()
        return os.path.isabs(named) or not Path(os.path.realpath(path.parent / named)).is_relative_to(
            self._root
        )
