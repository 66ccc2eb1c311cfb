"""The checks that every codec must pass."""

import io
import random
from contextlib import suppress
from itertools import accumulate, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pytest
from hypothesis import given
from hypothesis import strategies as st

from formatlab.codecs import CODECS, Codec
from formatlab.codecs.deflate import RAW
from formatlab.codecs.framing import pack, unpack
from formatlab.codecs.pieces import pack_each, unpack_each
from formatlab.codecs.streams import Compressor, open_reader
from formatlab.errors import DataError, LimitError, UnsupportedError
from formatlab.threads import ordered_map

LIMIT = 1 << 26
TEXT = b"".join(b"%d,row %d\n" % (n, n * n % 977) for n in range(25_000))
NOISE = random.Random(1).randbytes(300_000)
SAMPLES = {"empty": b"", "byte": b"x", "text": TEXT, "noise": NOISE, "zeros": bytes(5 << 20)}
COMPRESSING = [codec for codec in CODECS if codec.name != "none"]


def each(codecs):
    return pytest.mark.parametrize("codec", codecs, ids=lambda codec: "raw" if codec is RAW else codec.name)


def compressed_file(codec, chunks):
    sink = io.BytesIO()
    compressor = Compressor(codec.at(), sink)
    for packed in ordered_map(compressor.pack, chunks):
        compressor.write(packed)
    compressor.close()
    return sink.getvalue()


def read_file(codec, data):
    return open_reader(codec, io.BytesIO(data)).read()


@each([*CODECS, RAW])
@pytest.mark.parametrize("sample", SAMPLES)
def test_round_trip_at_exactly_the_limit(codec, sample):
    data = SAMPLES[sample]
    assert bytes(codec.decompress(codec.at().compress(data), len(data))) == data
    assert bytes(unpack(codec, pack(codec.at(), data), len(data))) == data


@each([*CODECS, RAW])
@given(data=st.binary(max_size=300), times=st.integers(1, 50))
def test_round_trip_of_any_bytes(codec, data, times):
    assert bytes(codec.decompress(codec.at().compress(data * times), LIMIT)) == data * times


@each([*CODECS, RAW])
@pytest.mark.parametrize("kind", [bytearray, memoryview, pa.py_buffer, lambda data: np.frombuffer(data, np.uint8)])
def test_any_buffer_is_taken(codec, kind):
    data = bytes(range(256)) * 9
    assert bytes(codec.decompress(kind(bytes(codec.at().compress(kind(data)))), LIMIT)) == data
    assert bytes(unpack(codec, kind(bytes(pack(codec.at(), kind(data)))), LIMIT)) == data
    assert read_file(codec, compressed_file(codec, [kind(data)])) == data


@each([codec for codec in [*CODECS, RAW] if codec.levels])
def test_levels_take_effect(codec):
    data = TEXT[:120_000]
    low, high = (codec.at(level).compress(data) for level in (codec.levels[0], codec.levels[-1]))
    assert bytes(low) != bytes(high)
    assert bytes(codec.decompress(low, LIMIT)) == bytes(codec.decompress(high, LIMIT)) == data
    assert codec.default_level in codec.levels
    with pytest.raises(UnsupportedError):
        codec.at(codec.levels[-1] + 1)


@each([*CODECS, RAW])
@pytest.mark.parametrize("limit", [0, 1000, len(TEXT) - 1])
def test_past_the_limit_is_refused(codec, limit):
    with pytest.raises(LimitError):
        codec.decompress(codec.at().compress(TEXT), limit)
    with pytest.raises(LimitError):
        unpack(codec, pack(codec.at(), TEXT), limit)


@each(COMPRESSING)
def test_every_cut_is_an_error(codec):
    packed, file = bytes(pack(codec.at(), TEXT[:400])), compressed_file(codec, [TEXT[:400]])
    for size in range(1, len(packed)):
        with pytest.raises(DataError):
            unpack(codec, packed[:size], LIMIT)
    for size in range(1, len(file)):
        with pytest.raises(DataError):
            read_file(codec, file[:size])


@each(COMPRESSING)
def test_an_error_is_never_followed_by_a_clean_end(codec):
    stream = open_reader(codec, io.BytesIO(compressed_file(codec, [TEXT])[:-9]))
    for _ in range(2):
        with pytest.raises(DataError):
            stream.read()


@each([*COMPRESSING, RAW])
def test_damage_raises_nothing_but_data_errors(codec):
    data, noticed = TEXT[:2000], 0
    packed, rng = bytes(pack(codec.at(), data)), random.Random(2)
    for _ in range(300):
        broken = bytearray(packed)
        broken[rng.randrange(len(broken))] ^= 1 << rng.randrange(8)
        with suppress(DataError):
            read_file(codec, broken)
        try:
            result = bytes(unpack(codec, broken, LIMIT))
        except DataError:
            noticed += 1
        else:
            assert result == data or not codec.magic  # those with a magic number have a checksum too
    assert noticed


@each([codec for codec in COMPRESSING if codec.name != "brotli"])
@pytest.mark.parametrize("parts", [(b"same", b"same"), (b"left", b"rite"), (b"", TEXT, b"", b"end")], ids=range(3))
def test_joined_streams_are_read_in_full(codec, parts):
    joined = b"".join(pack(codec.at(), part) for part in parts)
    assert bytes(unpack(codec, joined, LIMIT)) == read_file(codec, joined) == b"".join(parts)


@each(COMPRESSING)
def test_bytes_after_the_end_are_an_error(codec):
    data = bytes(pack(codec.at(), TEXT[:400])) + b"something else"
    with pytest.raises(DataError):
        unpack(codec, data, LIMIT)
    with pytest.raises(DataError):
        read_file(codec, data)


@each(list(CODECS))
@pytest.mark.parametrize("chunks", [[], [b""], [TEXT, b"", NOISE, bytes(3 << 20), b"x"]], ids=["no", "empty", "many"])
def test_a_file_of_chunks_reads_back(codec, chunks):
    file = compressed_file(codec, chunks)
    assert file.startswith(codec.magic)
    assert read_file(codec, file) == b"".join(chunks)


@each(COMPRESSING)
def test_arrow_reads_the_stream_and_the_file_stays_open(codec):
    file = pa.BufferReader(compressed_file(codec, [b"n,text\n", TEXT]))
    with open_reader(codec, file) as stream:
        assert pyarrow.csv.read_csv(stream)["n"].to_pylist() == list(range(25_000))
    assert not file.closed


@each(COMPRESSING)
def test_a_failing_disk_is_not_called_damage(codec):
    class Failing:
        def read(self, count):
            raise OSError("the disk failed")

    with pytest.raises(OSError, match="the disk failed"):
        open_reader(codec, Failing()).read()


@each([*CODECS, RAW])
def test_threads_do_not_disturb_each_other(codec):
    pieces = [TEXT[start : start + 20_000] for start in range(0, 200_000, 5_000)]
    results = ordered_map(lambda piece: bytes(unpack(codec, pack(codec.at(), piece), LIMIT)), pieces)
    assert list(results) == pieces


@each(COMPRESSING)
def test_small_pieces_are_packed_like_any_other(codec):
    offsets = [0, 0, 1, 90, 90, len(TEXT)]
    plain = [TEXT[start:stop] for start, stop in pairwise(offsets)]
    packed = [bytes(piece) for piece in pack_each(codec.at(), TEXT, offsets)]
    assert packed == [bytes(pack(codec.at(), piece)) for piece in plain]
    places, pieces = [0, *accumulate(map(len, packed))], []
    unpack_each(codec, b"".join(packed), places[:-1], places[1:], LIMIT, pieces)
    assert list(map(bytes, pieces)) == plain


def test_a_codec_of_only_two_functions_serves_row_files():
    upper = Codec("upper", "tests", ".up", lambda data, _: bytes(data).upper(), lambda data, _: bytes(data).lower())
    file = compressed_file(upper, [b"one ", b"two"])
    assert (file, read_file(upper, file)) == (b"ONE TWO", b"one two")
