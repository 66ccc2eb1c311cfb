"""What the text kernels share: padded buffers, and the instructions that search them 64 bytes at a time.

Every buffer that a kernel reads or writes has `PADDING` spare bytes, so a wide access near its end stays inside it.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

from formatlab.codecs import Bytes
from formatlab.formats.jit import allocate, helper, load64, readable

PADDING = 128
TAB, LF, CR, SPACE, QUOTE, HASH, PLUS, COMMA, MINUS, POINT, ZERO, COLON, BACKSLASH = b'\t\n\r "#+,-.0:\\'
OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT = b"[]{}"
ZEROS = 0x3030303030303030
TENS = np.array([10**power for power in range(20)], np.uint64)

int64: Any = np.int64
"""Also wraps constants for helpers, which Numba would otherwise compile again for each one."""


def word(text: str) -> int:
    """Up to 8 characters as the number that `load64` reads and `store64` writes."""
    return int.from_bytes(text.encode(), "little")


def seal(buffer: np.ndarray, size: int) -> np.ndarray:
    """`buffer` for reading, with line ends after its `size` bytes. They stop every search for the end of a value."""
    buffer[size : size + 8] = LF
    return readable(buffer)


def padded(data: Bytes) -> np.ndarray:
    """A sealed copy of `data`."""
    source = readable(data)
    buffer = allocate(len(source) + PADDING)
    buffer[: len(source)] = source
    return seal(buffer, len(source))


def _matches(typing: Any, data: Any, at: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, lanes = ir.VectorType(ir.IntType(8), 64), ir.VectorType(ir.IntType(32), 64)
        address = builder.gep(context.make_array(data)(context, builder, arguments[0]).data, [arguments[1]])
        window = builder.load(builder.bitcast(address, vector.as_pointer()), align=1)
        first = builder.insert_element(vector(None), builder.trunc(arguments[2], ir.IntType(8)), ir.IntType(32)(0))
        wanted = builder.shuffle_vector(first, first, lanes(None))
        return builder.bitcast(builder.icmp_unsigned("==", window, wanted), ir.IntType(64))

    return types.int64(data, types.int64, types.int64), build


matches = intrinsic(_matches)
"""`matches(data, at, byte)`: a bit for each of the 64 bytes from `at` that equals `byte`."""


@helper
def byte(data: np.ndarray, at: int) -> Any:
    """An unsigned index spares the test for a negative one."""
    return int64(data[np.uint64(at)])


@helper
def prefix(data: np.ndarray, at: int, count: int) -> Any:
    """The `word` of 1 to 8 bytes."""
    return int64(load64(data, at) & (np.uint64(0xFFFFFFFFFFFFFFFF) >> np.uint64(64 - 8 * count)))
