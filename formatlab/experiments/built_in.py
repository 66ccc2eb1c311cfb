"""Tables made from a seed, for trying formatlab without any data: `sample:trades` and `sample:events`."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from formatlab.errors import UsageError, unknown

PREFIX = "sample:"
DEFAULT = "sample:trades"

_OPENING = 1_735_828_200_000_000
"""2025-01-02 14:30 UTC, in microseconds."""


def trades(rows: int = 200_000, seed: int = 0) -> pa.Table:
    """One day's stock trades, ordered by ticker and time. Each ticker's price is a random walk in cents."""
    random = np.random.default_rng(seed)
    tickers = sorted({"".join(map(chr, letters)) for letters in random.integers(65, 91, (120, 4))})
    ticker = np.sort(_popular(random, len(tickers), rows))
    time = random.integers(0, 23_400_000_000, rows)
    time = _OPENING + time[np.lexsort((time, ticker))]
    walk = np.cumsum(random.integers(-2, 3, rows))
    cents = random.integers(2_000, 50_000, len(tickers))[ticker] + walk - walk[np.searchsorted(ticker, ticker)]
    return pa.table(
        {
            "ticker": pa.array(tickers).take(ticker),
            "time": pa.array(time, pa.timestamp("us", "UTC")),
            "price": np.maximum(cents, 1) / 100,
            "size": random.geometric(0.3, rows) * random.choice([1, 100], rows, p=[0.4, 0.6]),
            "exchange": pa.array(["XNAS", "XNYS", "ARCX", "BATS", "IEXG"]).take(_popular(random, 5, rows)),
            "is_buy": random.random(rows) < 0.5,
            "condition": pa.array([None, "odd lot", "sweep", "late"]).take(_popular(random, 4, rows)),
        }
    )


def events(rows: int = 60_000, seed: int = 0) -> pa.Table:
    """A service log in time order, with a struct, a map and a byte payload."""
    random = np.random.default_rng(seed)
    counts = random.integers(0, 4, rows)
    starts = np.concatenate([[0], np.cumsum(counts)]).astype(np.int32)
    key = np.arange(starts[-1]) - np.repeat(starts[:-1], counts)
    values = pc.binary_join_element_wise("v", pa.array(_popular(random, 500, len(key))).cast(pa.string()), "")
    ends = np.concatenate([[0], np.cumsum(random.integers(8, 96, rows))]).astype(np.int32)
    payload = _popular(random, 256, int(ends[-1])).astype(np.uint8)
    service = {
        "name": pa.array(["gateway", "search", "cart", "billing", "mail"]).take(_popular(random, 5, rows)),
        "status": pa.array([200, 304, 404, 500], pa.int32()).take(_popular(random, 4, rows)),
        "latency_ms": pa.array(np.round(random.lognormal(3, 1, rows), 1)),
    }
    return pa.table(
        {
            "timestamp": pa.array(_OPENING + np.cumsum(random.integers(1, 40_000, rows)), pa.timestamp("us", "UTC")),
            "host": pa.array([f"web-{number:02}" for number in range(40)]).take(_popular(random, 40, rows)),
            "service": pa.StructArray.from_arrays(list(service.values()), list(service)),
            "attributes": pa.MapArray.from_arrays(starts, pa.array(["user", "region", "build"]).take(key), values),
            "payload": pa.Array.from_buffers(pa.binary(), rows, [None, pa.py_buffer(ends), pa.py_buffer(payload)]),
        }
    )


def _popular(random: np.random.Generator, choices: int, count: int) -> np.ndarray:
    """Numbers below `choices`, the low ones far more often."""
    weights = 1 / np.arange(1, choices + 1)
    return random.choice(choices, count, p=weights / weights.sum())


def built_in(name: str) -> pa.Table:
    makers = {"sample:trades": trades, "sample:events": events}
    if name not in makers:
        raise UsageError(unknown("sample", name, makers))
    return makers[name]()
