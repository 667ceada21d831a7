"""Keeps files from being written to, while they can still be moved, replaced and deleted. Linux only.

With a read lease on a file, whoever opens it for writing waits in the kernel, and the holder gets SIGIO.
The first line of input is a JSON list of paths. The first line of output lists those that could not be leased, and each
later line names one that something wants to write. The leases end when the input does.
"""

from __future__ import annotations

import fcntl
import json
import os
import signal
import sys

# Python has names for these only on Linux.
F_SETLEASE, F_GETLEASE = 1024, 1025


def main() -> None:
    leased: dict[int, str] = {}
    failed: list[str] = []

    def report(*_: object) -> None:
        for file, path in list(leased.items()):
            if fcntl.fcntl(file, F_GETLEASE) != fcntl.F_RDLCK:
                os.write(1, f"{json.dumps(path)}\n".encode())

    signal.signal(signal.SIGIO, report)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGIO])
    for path in json.loads(sys.stdin.buffer.readline()):
        try:
            file = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
            fcntl.fcntl(file, F_SETLEASE, fcntl.F_RDLCK)
            leased[file] = path
        except OSError:
            failed.append(path)
    print(json.dumps(failed), flush=True)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGIO])
    sys.stdin.buffer.read()


if __name__ == "__main__":
    main()
