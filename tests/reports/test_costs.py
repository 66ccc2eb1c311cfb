from dataclasses import replace

import pytest

from formatlab.reports.choices import Choices
from formatlab.reports.costs import media, scale_of, seconds_on
from formatlab.reports.findings import find
from tests.reports.builder import MB, ROWS, cell, measure, results


def found(*cells, **choices):
    return find(results(list(cells)), Choices.of(choices))


def test_a_modelled_time_is_decoding_plus_calls_plus_bytes():
    findings = found(cell(size=30 * MB, read=measure(0.5, 30 * MB, calls=20)), assume={"object_latency_ms": "50"})
    times = [seconds_on(medium, findings.entries[0].read) for medium in media(findings.choices.assume)]
    assert times == pytest.approx([0.5 + 0.002 + 0.03, 0.5 + 0.2 + 0.2, 0.5 + 1.0 + 0.3])


def test_counts_grow_from_the_sample_to_the_whole_input():
    read = found(cell(size=30 * MB, rows=ROWS // 10)).entries[0].read
    assert (read.bytes, read.calls, read.bytes_text) == (30 * MB, 4 + 27, "~30.0 MB")


def test_long_calls_keep_their_length():
    read = measure(0.1, 400 * MB, rows=ROWS // 10, calls=5)
    assert found(cell(size=400 * MB, read=read)).entries[0].read.calls == 50


def test_a_small_files_header_read_again_does_not_grow():
    read = measure(0.1, 30 * MB, rows=ROWS // 1000, share=3)
    assert found(cell(size=30 * MB, read=read)).entries[0].read.bytes == 30 * MB + 60_000


def test_a_cold_time_does_not_count_storage_twice():
    cold = replace(measure(1.0, 150 * MB, calls=0, cache="cold"), cpu_seconds=[0.25] * 6)
    findings = found(cell(size=150 * MB, read=cold))
    assert seconds_on(media(findings.choices.assume)[1], findings.entries[0].read) == pytest.approx(1.25)


@pytest.mark.parametrize(
    ("choices", "factor"),
    [
        ({}, 1),
        ({"total_size": "31 GB"}, 1000),
        ({"total_size": "31MiB"}, 1.048576),
        ({"daily_size": 31 * MB}, 366),
        ({"total_size": "3.1gb", "daily_size": "31M"}, 465),
    ],
)
def test_the_scale_is_today_and_a_year_of_growth(choices, factor):
    assert scale_of(results([]), Choices.of(choices)).factor == pytest.approx(factor)


@pytest.mark.parametrize(
    ("total", "verdict", "fact"),
    [
        ("31MB", "No.", "fits in the 16.0 GB of memory"),
        ("31GB", "No.", "~50.0 GB and must be streamed"),
        ("1.1TB", "No.", "1 h is enough for up to ~1.12 TB"),
        ("3TB", "No, if the scan is spread over 3 of this machine's 4 cores", "does not fit"),
        ("100TB", "Yes, or one machine with about 90 cores", "takes ~3.7 days"),
    ],
)
def test_the_cluster_verdict_follows_the_volume(total, verdict, fact):
    cluster = found(cell(), total_size=total).cluster
    assert cluster.verdict.startswith(verdict)
    assert fact in " ".join(cluster.reasons)


def test_growth_says_when_the_window_is_missed():
    reasons = found(cell(), total_size="116GB", daily_size="9.99GB", window="60min").cluster.reasons
    assert reasons[-1].endswith("which you reach in 100 days.")


def test_a_full_disk_asks_for_storage_and_not_for_a_cluster():
    assert found(cell(), total_size="3TB", window="1d").cluster.verdict == "No, but you need more storage."
