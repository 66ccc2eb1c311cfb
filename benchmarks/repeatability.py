"""Does one default run on flights reverse a ranking that another called clear? Takes the number of pairs."""

import sys
from itertools import permutations

from tables import flights_csv

import formatlab as fl
from formatlab.experiments.statistics import clearly_less, estimate


def clear_rankings(results: fl.Results) -> set[tuple]:
    """(operation, faster cell, slower cell). The tuned cell is left out, since its plan can differ between runs."""
    found = set()
    for operation in ("write", "read", "projection", "filter"):
        times = {
            (cell.format, cell.codec): estimate(measure, results.dataset.rows)
            for cell in results.cells
            if (measure := getattr(cell, operation)) and not cell.tuned
        }
        found |= {(operation, a, b) for a, b in permutations(times, 2) if clearly_less(times[a], times[b])}
    return found


def main() -> None:
    reversals = 0
    for pair in range(int(sys.argv[1]) if sys.argv[1:] else 10):
        first, second = (clear_rankings(fl.run(flights_csv())) for _ in range(2))
        reversed_ = sorted((operation, a, b) for operation, a, b in first if (operation, b, a) in second)
        print(f"pair {pair + 1}: {len(first)} and {len(second)} clear rankings; reversed: {reversed_}", flush=True)
        reversals += len(reversed_)
    sys.exit(reversals > 0)


if __name__ == "__main__":
    main()
