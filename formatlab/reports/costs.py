"""What a cell costs at the user's scale, and whether that needs a cluster. All of it is modelled."""

import math
import statistics
from dataclasses import dataclass

from formatlab.experiments.results import Results
from formatlab.reports import words
from formatlab.reports.choices import Assumptions, Choices
from formatlab.reports.entries import Entry, Work
from formatlab.units import counted

YEAR = 365


@dataclass(frozen=True)
class Medium:
    name: str
    latency: float
    """Seconds for each read call."""
    bandwidth: float
    """Bytes a second."""


@dataclass(frozen=True)
class Scale:
    factor: float
    """The user's volume over the measured input."""
    text: str


@dataclass(frozen=True)
class Cluster:
    needed: bool
    verdict: str
    reasons: list[str]
    in_brief: list[str]
    """The same in fewer words, where all is well."""


def media(assume: Assumptions) -> tuple[Medium, Medium, Medium]:
    return (
        Medium("SSD", assume.ssd_latency_ms / 1000, assume.ssd_mb_per_s * 1e6),
        Medium("Spinning disk", assume.disk_latency_ms / 1000, assume.disk_mb_per_s * 1e6),
        Medium("Object storage", assume.object_latency_ms / 1000, assume.object_mb_per_s * 1e6),
    )


def scale_of(results: Results, choices: Choices) -> Scale:
    """The data as it is today plus, where it grows, a year's worth."""
    source = results.dataset.source_bytes
    today = choices.total_size or source
    volume = today + YEAR * (choices.daily_size or 0)
    if not source or volume == source:
        return Scale(1.0, f"the measured {words.size(source)}")
    growth = f" ({words.size(today)} now and a year at {words.size(choices.daily_size)} a day)"
    return Scale(volume / source, words.size(volume) + (growth if choices.daily_size else ""))


def seconds_on(medium: Medium, work: Work | None) -> float | None:
    """Decoding as measured, plus a wait for each counted call and byte, with no overlap."""
    if work is None or work.bytes is None or work.calls is None:
        return None
    return _decoding_seconds(work) + work.calls * medium.latency + work.bytes / medium.bandwidth


def _decoding_seconds(work: Work) -> float:
    """A cold time includes this machine's storage, which the model replaces."""
    wall, cpu = work.measure.seconds, work.measure.cpu_seconds
    if work.measure.cache == "warm" or not cpu or not statistics.median(wall):
        return work.time.median
    return work.time.median * min(1.0, statistics.median(cpu) / statistics.median(wall))


def monthly_price(stored_bytes: float, assume: Assumptions) -> float:
    return stored_bytes / 1e9 * assume.price_per_gb_month


def request_price(calls: float, assume: Assumptions) -> float:
    return calls / 1000 * assume.price_per_1000_requests


def cluster_verdict(results: Results, winner: Entry | None, choices: Choices) -> Cluster | None:
    if winner is None or winner.read is None:
        return None
    dataset, machine, threads = results.dataset, results.environment, results.method.threads
    scale = scale_of(results, choices)
    scan = winner.read.time.median * scale.factor
    stored, loaded = winner.size * scale.factor, dataset.memory_bytes * scale.factor
    cores = math.ceil(threads * scan / choices.window)
    too_large = machine.disk_free_bytes is not None and stored > machine.disk_free_bytes

    needed = scan > choices.window and cores > machine.cores
    if needed:
        verdict = f"Yes, or one machine with about {counted(cores, 'core')}; this one has {machine.cores}."
    elif scan > choices.window:
        verdict = f"No, if the scan is spread over {cores} of this machine's {machine.cores} cores."
    else:
        verdict = "No, but you need more storage." if too_large else "No."

    took = words.marked(words.duration(scan), scale.factor != 1 or winner.read.scaled)
    speed = f"A full scan of {scale.text} takes {took} here on {counted(threads, 'thread')}."
    room: dict[str, bool] = {}
    if machine.memory_bytes is not None:
        fits = loaded <= machine.memory_bytes
        verb = "fits in" if fits else "must be streamed through"
        room[f"Loaded, it is ~{words.size(loaded)} and {verb} the {words.size(machine.memory_bytes)} of memory."] = fits
    if machine.disk_free_bytes is not None:
        taken = words.marked(words.size(stored), scale.factor != 1 or winner.size_estimated)
        verb = "does not fit" if too_large else "fits"
        room[
            f"Stored, it is {taken} and {verb} on the {words.size(machine.disk_free_bytes)} of free disk."
        ] = not too_large
    limit = _limit(dataset.source_bytes, winner.read.time.median, choices)
    reasons = [speed, *room, *limit]
    fits_and_scans = f"It fits in memory and on disk, and scans in {took} on {counted(threads, 'thread')}."
    plain = list(room.values()) == [True, True] and scale.factor == 1
    return Cluster(needed, verdict, reasons, [fits_and_scans, *limit] if plain else reasons)


def _limit(source_bytes: int, scan_seconds: float, choices: Choices) -> list[str]:
    if not scan_seconds or not source_bytes:
        return []
    limit, window = source_bytes * choices.window / scan_seconds, words.duration(choices.window).replace(".0 ", " ")
    text = f"At that speed, {window} is enough for up to ~{words.size(limit)} of input"
    if choices.daily_size and (spare := limit - (choices.total_size or source_bytes)) > 0:
        days = spare / choices.daily_size
        away = counted(int(days), "day") if days < 2 * YEAR else f"{words.number(days / YEAR, 2)} years"
        text += f", which you reach in {away}"
    return [f"{text}."]
