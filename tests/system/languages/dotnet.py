"""Builds the C# library, its example and its tests, for .NET and for Mono, without reaching NuGet."""

import os
import shutil
import subprocess
import tarfile

from haversack_tools.local import conda
from tests.helpers.paths import ROOT

LIBRARY, EXAMPLE, TESTS = "client/csharp/Haversack", "examples/csharp", "client/csharp/Tests"
UNSAFE = "System.Runtime.CompilerServices.Unsafe.dll"
PROTOBUF_PROJECT = """\
<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <TargetFramework>netstandard2.1</TargetFramework>
    <LangVersion>7.2</LangVersion>
    <AllowUnsafeBlocks>true</AllowUnsafeBlocks>
    <Version>3.21.12</Version>
  </PropertyGroup>
  <ItemGroup><Reference Include="{unsafe}" /></ItemGroup>
</Project>
"""
NUGET_CONFIG = """\
<configuration>
  <packageSources><clear /><add key="local" value="feed" /></packageSources>
  <config><add key="globalPackagesFolder" value="packages" /></config>
</configuration>
"""


class Checkout:
    """A copy of the C# sources, beside a feed that holds Google.Protobuf."""

    def __init__(self, folder):
        self.folder = folder
        self._dotnet, self._mono = conda.program("dotnet"), conda.program("mono")
        self._unsafe = self._mono.parents[1] / "lib/mono/4.5" / UNSAFE
        self.env = {
            "PATH": os.pathsep.join([str(self._dotnet.parent), str(self._mono.parent), os.environ["PATH"]]),
            "DOTNET_ROOT": str(self._dotnet.parent),
            "DOTNET_CLI_HOME": str(folder),
            "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
            "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1",
            "DOTNET_GENERATE_ASPNET_CERTIFICATE": "0",
            "DOTNET_NOLOGO": "1",
            "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
            # Or build servers would outlive the tests.
            "MSBUILDDISABLENODEREUSE": "1",
            "UseSharedCompilation": "false",
        }
        for part in ("client/csharp", EXAMPLE):
            shutil.copytree(ROOT / part, folder / part, ignore=shutil.ignore_patterns("bin", "obj"))
        messages = folder / LIBRARY / "Runtime/Messages"
        self.run("make", "-C", ROOT, "csharp", f"CSHARP_MESSAGES={messages}")
        (folder / "feed").mkdir()
        (folder / "nuget.config").write_text(NUGET_CONFIG)
        self._pack_protobuf()

    def run(self, *command, cwd=None):
        result = subprocess.run(
            command, cwd=cwd or self.folder, env=os.environ | self.env, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def build_for_dotnet(self):
        """Returns the commands that run the example and the tests."""
        commands = []
        for project, name in ((EXAMPLE, "Play"), (TESTS, "Tests")):
            self.run("dotnet", "build", project, "-warnaserror")
            commands.append([self._dotnet, self.folder / project / f"bin/Debug/net8.0/{name}.dll"])
        return commands

    def build_for_mono(self):
        """The same, from the package's bare sources and with a C# 9 compiler, as Unity builds them."""
        return [
            self.compile_for_mono("Play", f"{EXAMPLE}/*.cs"),
            self.compile_for_mono("Tests", f"{TESTS}/*.cs"),
        ]

    def compile_for_mono(self, name, sources):
        """Returns the command that runs the program."""
        out = self.folder / "mono"
        csc = ["csc", "-langversion:9", "-warnaserror", f"@{LIBRARY}/Runtime/csc.rsp", "-debug:portable"]
        csc += ["-lib:mono", "-r:Facades/netstandard.dll,System.Net.Http.dll,Google.Protobuf.dll"]
        if not out.exists():
            out.mkdir()
            shutil.copy(self._unsafe, out)
            shutil.copy(next(self.folder.glob("protobuf/**/Release/*/Google.Protobuf.dll")), out)
            self.run(*csc, "-t:library", "-out:mono/Haversack.dll", f"-recurse:{LIBRARY}/Runtime/*.cs")
        self.run(*csc, "-r:Haversack.dll", f"-out:mono/{name}.exe", sources)
        return [self._mono, "--debug", out / f"{name}.exe"]

    def _pack_protobuf(self):
        """Builds it from Debian's source package. apt works in a folder of its own, so this needs no root."""
        work = self.folder / "protobuf"
        (work / "lists/partial").mkdir(parents=True)
        line = "deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)"
        sources = self.run("apt-get", "indextargets", "--no-release-info", "--format", line)
        (work / "sources.list").write_text("".join(set(sources.splitlines(keepends=True))))
        places = {
            "Etc::SourceList": "sources.list",
            "Etc::SourceParts": "none",
            "State::Lists": "lists",
            "Cache": "",
        }
        apt = ["apt-get", *(f"-oDir::{name}={work / path}" for name, path in places.items())]
        self.run(*apt, "update")
        self.run(*apt, "source", "--download-only", "protobuf", cwd=work)
        with tarfile.open(next(work.glob("protobuf_*.orig.tar.*"))) as archive:
            wanted = [each for each in archive if "/csharp/src/Google.Protobuf/" in each.name]
            archive.extractall(work, wanted, filter="data")
        project = next(work.glob("*/csharp/src/Google.Protobuf/Google.Protobuf.csproj"))
        project.write_text(PROTOBUF_PROJECT.format(unsafe=self._unsafe))
        self.run("dotnet", "pack", project, "--output", "feed")
