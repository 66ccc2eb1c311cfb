"""What each reader makes of a schema change, found by writing both versions and reading them across.

`changes` says what a change is, `usual` lists the ones that every run tries and `checking` takes a user's own.
`made_up` fills the files, `trials` makes the reads, and `expecting` says what they should give.
"""

from formatlab.experiments.evolution.checking import EvolutionCheck, check_evolution
from formatlab.experiments.evolution.usual import try_changes

__all__ = ["EvolutionCheck", "check_evolution", "try_changes"]
