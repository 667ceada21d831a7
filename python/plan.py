"""Works out what must be installed for some code to run, without running any of it.

Standard input is JSON: {"code" or "file": ..., "cwd": ..., "packages": [...], "environment": folder or null}.
Standard output is JSON: {"source": ..., "installs": [...]}, with a "problem" if the code cannot run.
"""

from __future__ import annotations

import ast
import codecs
import json
import os
import sys
from collections.abc import Iterator
from importlib.util import decode_source
from pathlib import Path
from typing import NamedTuple

# Isolated mode leaves even this folder off the path.
sys.path.append(str(Path(__file__).parent))

from companions import companions
from imports import declared_dependencies, required_imports
from installed import Installed, is_standard
from known import distribution_for, is_trusted, name_in

SCRIPT_LIMIT = 1_000_000


class Install(NamedTuple):
    requirement: str
    module: str | None
    trusted: bool


def read_source(path: Path) -> str:
    if not path.is_file():
        raise ValueError("there is no such file")
    if path.stat().st_size > SCRIPT_LIMIT:
        raise ValueError("a script over 1 MB is too long to show for approval; run it with the shell")
    data = path.read_bytes()
    # What `>` writes in Windows PowerShell.
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16").replace("\r\n", "\n")
    return decode_source(data)


def local_files(name: str, root: Path, importer: Path | None) -> Iterator[Path]:
    """The user's own source files that an import would run."""
    dotted = name.lstrip(".")
    level = len(name) - len(dotted)
    folder = importer.parent.joinpath(*[".."] * (level - 1)) if importer and level else root
    for part in dotted.split("."):
        folder /= part
        yield from (file.resolve() for file in (Path(f"{folder}.py"), folder / "__init__.py") if os.path.isfile(file))


def is_local(module: str, root: Path) -> bool:
    # A folder of documents called `docx` is not a package.
    patterns = (f"{module}.py", f"{module}.*so", f"{module}.*pyd", f"{module}/*.py", f"{module}/*/*.py")
    return any(next(root.glob(pattern), None) for pattern in patterns)


def outside_imports(source: str, root: Path) -> Iterator[tuple[str, bool]]:
    """What the code and its local modules import from elsewhere, and whether the code itself does so."""
    files: list[Path | None] = [None]
    for file in files:
        try:
            tree = ast.parse(read_source(file) if file else source)
            names = dict.fromkeys(required_imports(tree))
        except (OSError, SyntaxError, ValueError, RecursionError, MemoryError):
            continue  # Running it reports that better.
        if any(name.partition(".")[0] == "pandas" for name in names):
            names.update(dict.fromkeys(companions(tree)))
        for name in names:
            files += [local for local in local_files(name, root, file) if local not in files]
            module = name.partition(".")[0]
            if module.isidentifier() and not is_local(module, root):
                yield name, file is None


def for_imports(source: str, root: Path, installed: Installed) -> Iterator[Install]:
    for name, direct in dict.fromkeys(outside_imports(source, root)):
        module = name.partition(".")[0]
        # In a shared namespace such as google, the second part decides.
        inner = ".".join(name.split(".")[:2])
        if inner != module and (known := distribution_for(inner)):
            if not installed.distribution(known):
                yield Install(known, inner, trusted=True)
        elif is_standard(module) or installed.has_module(module):
            continue
        elif known := distribution_for(module):
            yield Install(known, module, trusted=True)
        # Code that changes its own path probably means a module of its own.
        elif direct and "sys.path" not in source:
            yield Install(module, module, trusted=False)


def asked_for(source: str, packages: list[str], installed: Installed) -> Iterator[Install]:
    # Models list import names and standard modules as packages too.
    named = [distribution_for(name) or name for name in packages if not (name.isidentifier() and is_standard(name))]
    for requirement in [*named, *declared_dependencies(source)]:
        if not installed.satisfies(requirement):
            yield Install(requirement, None, requirement in named or is_trusted(requirement, named))


def main() -> dict[str, object]:
    task = json.load(sys.stdin.buffer)
    file = task.get("file")
    try:
        source = read_source(Path(file)) if file else task["code"].replace("\r\n", "\n").removeprefix("\ufeff")
    except (OSError, SyntaxError, ValueError, LookupError) as error:
        return {"problem": f"Cannot read {file}: {error}."}

    installed = Installed(task["environment"])
    root = Path(file).resolve().parent if file else Path(task["cwd"])
    installs = list(dict.fromkeys(asked_for(source, task["packages"], installed)))
    for install in for_imports(source, root, installed):
        if all(name_in(install.requirement) != name_in(other.requirement) for other in installs):
            installs.append(install)
    return {"source": source, "installs": [install._asdict() for install in installs]}


if __name__ == "__main__":
    json.dump(main(), sys.stdout)
