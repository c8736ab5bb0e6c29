"""Packs written into a temporary folder, and the command as a user runs it."""

import os
import subprocess
import sys
from textwrap import dedent

import pytest

from haversack_tools.pack import PackError, load_pack


class PackFolder:
    def __init__(self, path):
        self.path = path
        path.mkdir()

    def write(self, name, content):
        data = content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode()
        (self.path / name).parent.mkdir(exist_ok=True)
        (self.path / name).write_bytes(data)
        return self

    def with_items(self, *names):
        return self.write("base.yaml", "items:\n" + "".join(f"  {name}: {{}}\n" for name in names))

    def cure(self, message, which=0):
        """Pastes one of the mappings that a message shows."""
        text = message.split("sheets: ")[which + 1]
        end = next(
            end for end in range(1, len(text) + 1) if text.count("{", 0, end) == text.count("}", 0, end)
        )
        return self.write("cure.yaml", f"sheets: {text[:end]}")

    def load(self):
        return load_pack(self.path)

    def warnings(self):
        return self._lines(self.load().warnings)

    def errors(self):
        with pytest.raises(PackError) as refused:
            self.load()
        return self._lines(each for each in refused.value.findings if each.severity == "error")

    def error(self):
        (only,) = self.errors()
        return only

    def _lines(self, findings):
        return [f"{each.place}: {each.message}".replace(f"{self.path}{os.sep}", "") for each in findings]


@pytest.fixture
def pack(tmp_path):
    return PackFolder(tmp_path / "pack")


@pytest.fixture
def other_pack(tmp_path):
    return PackFolder(tmp_path / "other")


class Command:
    """Runs in a folder of its own, without the HAVERSACK_ settings of whoever runs the tests."""

    def __init__(self, folder):
        self.folder = folder
        self.env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("HAVERSACK_") or name == "HAVERSACK_CACHE_DIR"
        } | {"COLUMNS": "120", "TMPDIR": str(folder), "PYTHONIOENCODING": "utf-8"}
        self.env.pop("FORCE_COLOR", None)

    def start(self, *arguments, **options):
        command = [sys.executable, "-m", "haversack_tools", *map(str, arguments)]
        return subprocess.Popen(command, cwd=self.folder, env=self.env, encoding="utf-8", **options)

    def __call__(self, *arguments, status=0):
        with self.start(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            out, err = process.communicate()
        assert "Traceback" not in err
        assert process.returncode == status, out + err
        return subprocess.CompletedProcess(arguments, status, out, err)


@pytest.fixture
def haversack(tmp_path):
    (tmp_path / "cwd").mkdir()
    return Command(tmp_path / "cwd")
