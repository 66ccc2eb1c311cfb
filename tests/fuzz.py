"""Reads damaged copies of our own files, with the kernels' bounds checks on.

usage: python -m tests.fuzz CASES [SEED]

Each case must end in valid Arrow data or a FormatlabError that names the file and, for Avro and SequenceFile, the
offset. Prints the count of each outcome as JSON, and exits with 1 if any case ended otherwise.
"""

import os
import tempfile

os.environ["NUMBA_BOUNDSCHECK"] = "1"
os.environ["NUMBA_CACHE_DIR"] = os.path.join(tempfile.gettempdir(), "formatlab-checked-kernels")  # noqa: PTH118

import datetime as dt
import faulthandler
import io
import json
import random
import re
import sys
import uuid
import warnings
from collections import Counter
from decimal import Decimal

import pyarrow as pa

import formatlab as fl

ROWS = range(40)
FLAT = pa.table({"n": [row**7 - 99 for row in ROWS], "s": [None if row % 5 == 0 else 'é"\n,' * row for row in ROWS]})
RICH = FLAT.append_column("list", [[[{"k": "x" * row, "v": [row / 3, None]}] * (row % 3) for row in ROWS]])
for name, column in {
    "map": pa.array([[("k", row % 2 == 0)] for row in ROWS], pa.map_(pa.string(), pa.bool_())),
    "money": [Decimal(row**9).scaleb(-2) for row in ROWS],
    "at": [dt.datetime(2024, 1, 1 + row % 28) for row in ROWS],
    "id": pa.array([uuid.UUID(int=row).bytes for row in ROWS], pa.uuid()),
    "nothing": [[None] * (row % 4) for row in ROWS],
    "small": pa.array(ROWS, pa.uint8()),
}.items():
    RICH = RICH.append_column(name, pa.array(column))
PAIRS = pa.table({"n": FLAT["n"], "s": FLAT["s"].fill_null("")})
PLACE = re.compile(r"(offset|byte) \d|column|does not start as")
EXTREMES = [
    *(b"\xff" * count + b"\x01" for count in (1, 4, 8, 9, 12)),  # Avro numbers: huge, negative and too long
    *(b"\xfe" + b"\xff" * count + b"\x01" for count in (3, 7, 8)),
    *(b"\x7f\xff\xff\xff", b"\x80\0\0\0", b"\xff\xff\xff\xff", b"\0\0\0\0"),  # Hadoop's lengths
    *(b"\x88\x7f" + b"\xff" * 7, b"\x8c\x7f\xff\xff\xff", b"\x80" + b"\xff" * 8),  # and its vints
    *(b"\xc3", b"\xed\xa0\x80", b"\xf8\x88\x80\x80", b"\x04", b"\x06", b"\x7e"),  # bad UTF-8 and union indices
    *(b'{"type":"array","items":' * 300, b"[" * 3000, b'"', b"\\u12"),
]


def originals():
    """Names and contents. Most have no codec, since a checksum would stop damage before the parsers see it."""
    settings = []
    for codec in ("none", "none", "none", "snappy", "zstd", "gzip"):
        settings += [("t.avro", table, {"compression": codec, "block_size": 700}) for table in (FLAT, RICH)]
    for codec in ("none", "none", "snappy", "lz4", "lzo", "zstd", "gzip"):
        for granularity in ("block", "record"):
            options = {"compression": codec, "granularity": granularity, "block_size": 700}
            settings += [("t.seq", PAIRS, {"key": "n", "value": "s", **options})]
        settings += [("t.seq", table, {"compression": codec, "block_size": 700}) for table in (FLAT, RICH)]
    for suffix in ("", ".snappy", ".lz4", ".lzo_deflate"):
        settings += [(f"t.csv{suffix}", FLAT, {}), (f"t.jsonl{suffix}", RICH, {})]
    for name, table, options in settings:
        fl.write(table, file := named(name, b""), **options)
        yield name, file.getvalue()


def named(name, data):
    file = io.BytesIO(data)
    file.name = name
    return file


def damaged(data, chance):
    data = bytearray(data)
    for _ in range(chance.choice((1, 1, 1, 2, 5))):
        at = chance.randrange(len(data)) if chance.random() < 0.3 else chance.randrange(len(data) // 2, len(data))
        match chance.randrange(8):
            case 0 | 1 | 2:
                data[at] ^= 1 << chance.randrange(8)
            case 3 | 4:
                extreme = chance.choice(EXTREMES)
                data[at : at + len(extreme)] = extreme
            case 5:
                data[at:at] = chance.choice((*EXTREMES, data[chance.randrange(len(data)) :][:30]))
            case 6:
                del data[at + 1 : at + chance.randrange(2, 30)]
            case 7:
                del data[at + 1 :]
    return bytes(data)


def outcome(name, data, chance):
    try:
        fl.read(named(name, data), columns=chance.choice((None, None, None, ["s"]))).validate(full=True)
    except fl.FormatlabError as error:
        placed = PLACE.search(str(error)) or not name.endswith((".avro", ".seq"))
        return "refused" if str(error).startswith(name) and placed else f"FAULT: vague: {error}"
    except Exception as error:
        return f"FAULT: {name}: {error!r}"
    return "valid data"


def main(cases, seed=0):
    warnings.simplefilter("ignore", fl.Note)
    chance, files, counts = random.Random(seed), list(originals()), Counter()
    for _ in range(cases):
        name, data = chance.choice(files)
        faulthandler.dump_traceback_later(120, exit=True)  # a hang; the first cases wait for the compiler
        counts[outcome(name, damaged(data, chance), chance)[:200]] += 1
    print(json.dumps(dict(counts.most_common(30)), indent=1))
    return any(name.startswith("FAULT") for name in counts)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
