"""The portable sandbox's sitecustomize: it reports a program that needs what is missing, even if it hides the error."""

import atexit
import os
import sys

LEFT_OUT = {"_sqlite3", "_ctypes"}


def report() -> None:
    # The sandbox notes every look at a path outside its view.
    os.path.exists("/.missing")


class MissingModules:
    """The last finder, which is asked only for what no other has found."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        top = name.partition(".")[0]
        # The standard library itself tries modules of other systems, and private ones.
        if name in LEFT_OUT or not (top in sys.stdlib_module_names or top.startswith("_") or top == "usercustomize"):
            report()


def system(command: object) -> int:
    """The built-in one would return -1 and say nothing."""
    report()
    raise OSError("Python cannot start a process in this sandbox")


sys.meta_path.append(MissingModules)
os.system = system
atexit.register(lambda: report() if "subprocess" in sys.modules else None)
