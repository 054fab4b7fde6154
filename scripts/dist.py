"""Build what a release needs into dist/: a wheel that runs on old systems, the source, and the extension repository."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import append_footer
from build_extension import build_repository
from versions import EXTENSION_VERSION, ROOT

OLDEST_GLIBC = "2.17"
OLDEST_MACOS = "11.0"
DIST = ROOT / "dist"
REPOSITORY = ROOT / "build" / "dist" / "repository"


def tool(module: str, *arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", module, *arguments], cwd=ROOT, check=True)


def build_wheel(*cargo_command: str) -> Path:
    os.environ["TSV_STRICT_REPOSITORY"] = str(build_repository(REPOSITORY, cargo_command))
    tool("hatchling", "build", "--directory", DIST)
    [wheel] = DIST.glob("*.whl")
    return wheel


def for_linux() -> None:
    """Zig links against the glibc that it is told, and auditwheel refuses the tag if a symbol is newer."""
    wheel = build_wheel("zigbuild", "--target", f"{platform.machine()}-unknown-linux-gnu.{OLDEST_GLIBC}")
    tag = f"manylinux_{OLDEST_GLIBC.replace('.', '_')}_{platform.machine()}"
    tool("auditwheel", "repair", "--plat", tag, "--only-plat", "--wheel-dir", DIST, wheel)
    wheel.unlink()


def for_macos() -> None:
    os.environ["MACOSX_DEPLOYMENT_TARGET"] = OLDEST_MACOS
    tag = f"macosx_{OLDEST_MACOS.replace('.', '_')}_{platform.machine()}"
    tool("wheel", "tags", "--remove", "--platform-tag", tag, build_wheel("build"))


def for_windows() -> None:
    build_wheel("build")


if __name__ == "__main__":
    # cargo-zigbuild, Zig and patchelf are programs of this environment.
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for folder in (DIST, REPOSITORY):
        shutil.rmtree(folder, ignore_errors=True)
    {"linux": for_linux, "darwin": for_macos, "win32": for_windows}[sys.platform]()
    archive = DIST / f"repository-{EXTENSION_VERSION}-{append_footer.platform()}"
    shutil.make_archive(str(archive), "zip", REPOSITORY.parent, REPOSITORY.name)
    print(*sorted(path.relative_to(ROOT) for path in DIST.iterdir()), sep="\n")
