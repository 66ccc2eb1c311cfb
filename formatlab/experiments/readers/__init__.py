"""The libraries that people read files with: one module each, written once for every experiment.

`base` is what such a module offers and `installed` finds them. `values` and `judging` say whether an answer is right,
`batches` makes many reads in a few worker processes, and `checking` and `timing` try the readers on a run's cells.
"""

from formatlab.experiments.readers.checking import check_readers, readable
from formatlab.experiments.readers.installed import chosen_libraries

__all__ = ["check_readers", "chosen_libraries", "readable"]
