# SPDX-License-Identifier: GPL-2.0
"""reuse_buffer.py read|write FILE: reuses the buffer of a direct I/O that must fail.

Each step waits for a line on standard input and reports with one of its own.
"""

import mmap
import os
import sys

SIZE = 1 << 20


def main():
    operation, path = sys.argv[1:]
    buffer = mmap.mmap(-1, SIZE)
    buffer[:] = b"W" * SIZE
    descriptor = os.open(path, os.O_RDWR | os.O_DIRECT)
    print("ready", flush=True)

    sys.stdin.readline()
    try:
        (os.preadv if operation == "read" else os.pwritev)(descriptor, [buffer], 0)
    except OSError:
        buffer[:] = b"R" * SIZE
        print("reused", flush=True)
    else:
        sys.exit("the I/O did not time out")

    sys.stdin.readline()
    print("intact" if buffer[:] == b"R" * SIZE else "overwritten", flush=True)


main()
