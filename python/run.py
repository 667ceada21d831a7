"""Runs code or a script as __main__, and prints the value of code's last expression.

Standard input is JSON: {"source": ..., "file": ... (for a script), "args": [...]}.
"""

from __future__ import annotations

import ast
import atexit
import json
import linecache
import os
import sys
import traceback
import types


def execute(source: str, file: str | None, args: list[str]) -> None:
    name = file or "<code>"
    # Tracebacks quote their lines from here.
    linecache.cache[name] = (len(source), None, [f"{line}\n" for line in source.split("\n")], name)

    main = types.ModuleType("__main__")
    if file:
        main.__file__ = file
    sys.modules["__main__"] = main
    sys.argv = [name, *args]
    ours = os.path.dirname(os.path.realpath(__file__))
    theirs = os.path.dirname(os.path.realpath(file)) if file else os.getcwd()
    sys.path[:] = [theirs, *(folder for folder in sys.path if os.path.realpath(folder) != ours)]
    # No __pycache__ among the user's files.
    sys.dont_write_bytecode = True

    tree = compile(source, name, "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
    assert isinstance(tree, ast.Module)
    last = tree.body[-1] if tree.body and not file else None
    expression = None
    if isinstance(last, ast.Expr):
        tree.body.pop()
        expression = compile(ast.Expression(last.value), name, "eval", dont_inherit=True)
    exec(compile(tree, name, "exec", dont_inherit=True), vars(main))
    if expression:
        sys.displayhook(eval(expression, vars(main)))


def tie_children() -> None:
    """Has Windows end all that this process starts if it is killed, as it is when Clawgraph itself is."""
    if sys.platform == "win32":
        import ctypes
        import struct

        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = ctypes.c_void_p
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))

        def limit(flags: int) -> None:
            # A JOBOBJECT_EXTENDED_LIMIT_INFORMATION, which is class 9, with nothing set but its flags.
            limits = struct.pack("16xI", flags).ljust(144 if sys.maxsize > 2**32 else 112, b"\0")
            kernel.SetInformationJobObject(job, 9, limits, len(limits))

        limit(0x2000)  # JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
        kernel.AssignProcessToJobObject(job, ctypes.c_void_p(-1))
        # A document that the code opened for the user stays open after an ordinary end.
        atexit.register(limit, 0)


def main() -> None:
    task = json.load(sys.stdin.buffer)
    tie_children()
    try:
        execute(task["source"], task.get("file"), task["args"])
    except Exception as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_globals is globals():
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
        sys.exit(1)


if __name__ == "__main__":
    main()
