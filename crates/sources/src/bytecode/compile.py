"""Compiles the sources that arrive on standard input. It neither imports nor runs them.

A request is three fields: the path, the level of optimisation, and the source. An answer is one: `+` and the magic number
and the code, or `-` and why there is none. Each field follows its length, in four bytes.
"""

import _warnings
import marshal
import os
import sys

END_OF_INPUT = 3


def read(size: int) -> bytes:
    pieces = []
    while size:
        pieces.append(os.read(0, size))
        if not pieces[-1]:
            os._exit(END_OF_INPUT)
        size -= len(pieces[-1])
    return b"".join(pieces)


def field() -> bytes:
    return read(int.from_bytes(read(4), "little"))


def answer(path: bytes, level: bytes, source: bytes) -> bytes:
    try:
        code = compile(source, os.fsdecode(path), "exec", dont_inherit=True, optimize=int(level))
        magic: bytes = sys.modules["_frozen_importlib_external"].MAGIC_NUMBER
        return b"+" + magic + marshal.dumps(code)
    except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError) as error:
        # The parser has a MemoryError of its own for deep nesting. One without words is the machine's.
        if isinstance(error, MemoryError) and not error.args:
            raise
        line = getattr(error, "lineno", None)
        return f"-{type(error).__name__}{f' in line {line}' if line else ''}".encode()


def main() -> None:
    _warnings.filters.insert(0, ("ignore", None, Warning, None, 0))
    # The first call sets up the compiler, which no child should have to repeat.
    compile("", "", "exec")
    # marshal's output depends on what the process has done before, so each file gets a copy of the same unused one.
    while os.fork():
        status = os.waitstatus_to_exitcode(os.wait()[1])
        if status == END_OF_INPUT:
            os._exit(0)
        if status:
            sys.exit(f"the compiler ended with status {status}")
    reply = answer(field(), field(), field())
    with open(1, "wb") as out:
        out.write(len(reply).to_bytes(4, "little") + reply)
    os._exit(0)


main()
