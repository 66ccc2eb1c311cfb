"""The default run's estimated sizes against the true ones. Name files to check those instead of the usual tables."""

import sys
from pathlib import Path

import pyarrow as pa
from tables import flights_csv, lineitem_parquet, other_tables

import formatlab as fl


def errors(path: Path) -> list[tuple[float, float, str]]:
    """Each estimated cell's error, margin and name. The true size is what `--full` gives: every row, written."""
    cells, table, found = fl.run(path).cells, fl.read(path), []
    for cell in (cell for cell in cells if cell.status == "ok" and cell.size_margin):
        settings = {"format": cell.format, "compression": cell.codec, "compression_level": cell.level, **cell.options}
        true = fl.write(table, pa.MockOutputStream(), **settings).bytes
        found.append(
            (cell.size_bytes / true - 1, cell.size_margin, f"{cell.format} {cell.codec}" + " tuned" * cell.tuned)
        )
    return found


def main() -> None:
    missed = False
    for path in [Path(name) for name in sys.argv[1:]] or [flights_csv(), lineitem_parquet(), *other_tables().values()]:
        if not (found := sorted(errors(path), key=lambda each: -abs(each[0]))):
            print(f"{path.name}: every size is exact")
            continue
        inside = sum(abs(error) <= margin for error, margin, _ in found)
        worst = ", ".join(f"{name} {error:+.1%} (margin {margin:.1%})" for error, margin, name in found[:4])
        print(f"{path.name}: {inside} of {len(found)} estimates inside their margin; worst {worst}", flush=True)
        missed |= abs(found[0][0]) > 0.05 or inside < 0.9 * len(found)
    sys.exit(missed)


if __name__ == "__main__":
    main()
