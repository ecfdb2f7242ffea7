# SPDX-License-Identifier: GPL-2.0
"""Direct I/O on the stand-in's GPU memory (tests/gpu), as cuFile would do it.

Every transfer checks that the placeholders still hold their poison, and that a read
changed no GPU memory outside its buffer.
"""

import argparse
import mmap
import os
import random
import sys

POISON = b"\xdb"
BLANK = b"\x55"
PAGE = mmap.PAGESIZE
PERIOD = 65537  # prime, so no two pages of data are alike


def check(holds: bool, complaint: str) -> None:
    if not holds:
        sys.exit(f"WRONG: {complaint}")


def random_data(size: int) -> bytes:
    return (random.randbytes(min(size, PERIOD)) * (size // PERIOD + 1))[:size]


class Buffer:
    """SIZE bytes of GPU memory that begin START bytes into a page."""

    def __init__(self, size: int, gpu: int, start: int = 0) -> None:
        length = -(-(start + size) // PAGE) * PAGE
        device = os.open("/dev/nfsrdma-gpu", os.O_RDWR)
        self.placeholders = mmap.mmap(device, length, offset=gpu * PAGE)
        self.memory = mmap.mmap(device, length)
        os.close(device)
        self.start = start
        self.end = start + size

    def vector(self, mixed: bool) -> list[memoryview]:
        ours = memoryview(self.placeholders)[self.start:self.end]
        if not mixed:
            return [ours]
        return [memoryview(mmap.mmap(-1, PAGE)), ours, memoryview(mmap.mmap(-1, PAGE))]

    def check_poison(self) -> None:
        check(self.placeholders[:] == POISON * len(self.placeholders),
              "the CPU wrote to the placeholders")

    def write(self, file: int, data: bytes, mixed: bool = False) -> int:
        self.memory[self.start:self.end] = data
        try:
            return os.pwritev(file, self.vector(mixed), 0)
        finally:
            self.check_poison()

    def read(self, file: int, offset: int = 0, mixed: bool = False) -> bytes:
        self.memory[:] = BLANK * len(self.memory)
        try:
            count = os.preadv(file, self.vector(mixed), offset)
        finally:
            self.check_poison()
        outside = self.memory[:self.start] + self.memory[self.end:]
        check(outside == BLANK * len(outside), "a read went beyond its buffer")
        return self.memory[self.start:self.start + count]


def round_trip(file: int, buffer: Buffer) -> None:
    size = buffer.end - buffer.start
    data = random_data(size)
    check(buffer.write(file, data) == size, f"a write of {size} bytes was short")
    check(os.pread(file, size, 0) == data, f"a write of {size} bytes stored other data")
    check(buffer.read(file) == data, f"a read of {size} bytes gave other data")


def sweep(file: int, options: argparse.Namespace) -> None:
    """Writes and reads each size."""
    for size in options.sizes:
        round_trip(file, Buffer(size, options.gpu, options.start))


def ends(file: int, options: argparse.Namespace) -> None:
    """Reads across the end of a file of each size, and beyond it."""
    for size in options.sizes:
        data = random_data(size)
        os.ftruncate(file, 0)
        os.pwrite(file, data, 0)
        buffer = Buffer((size // PAGE + 3) * PAGE, options.gpu, options.start)
        for offset in 0, size // 512 * 512, size + PAGE:
            check(buffer.read(file, offset) == data[offset:],
                  f"a read at {offset} of a file of {size} bytes gave other data")


def loop(file: int, options: argparse.Namespace) -> None:
    """Repeats a sweep, with a line for each round, until /tmp/background.stop exists."""
    buffers = [Buffer(size, options.gpu, options.start) for size in options.sizes]
    while not os.path.exists("/tmp/background.stop"):
        for buffer in buffers:
            round_trip(file, buffer)
        print(flush=True)


def read(file: int, options: argparse.Namespace) -> None:
    """Reads once, and prints the data."""
    buffer = Buffer(options.sizes[0], options.gpu, options.start)
    sys.stdout.buffer.write(buffer.read(file, mixed=options.mixed))


def write(file: int, options: argparse.Namespace) -> None:
    """Writes standard input at once, and prints how much of it was written."""
    data = sys.stdin.buffer.read()
    print(Buffer(len(data), options.gpu, options.start).write(file, data, options.mixed))


def main() -> None:
    commands = {command.__name__: command for command in (sweep, ends, loop, read, write)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu", type=int, default=0)
    parser.add_argument("--start", type=int, default=0, help="the buffer's offset in its page")
    parser.add_argument("--mixed", action="store_true", help="put host memory on both sides")
    parser.add_argument("command", choices=commands)
    parser.add_argument("file")
    parser.add_argument("sizes", type=int, nargs="*")
    options = parser.parse_args()
    flags = os.O_RDONLY if options.command == "read" else os.O_RDWR | os.O_CREAT
    try:
        commands[options.command](os.open(options.file, flags | os.O_DIRECT, 0o666), options)
    except OSError as error:
        sys.exit(error.strerror)


main()
