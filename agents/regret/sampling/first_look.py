"""Under a flat prior, an arm must be seen before it can be drawn."""

import numpy as np

from combgym.compiled import Part, compiled, kernel
from combgym.indices import Indices
from combgym.oracles import MaskedOracle, Oracle
from combgym.totals import Totals


@compiled
class FirstLook(Part):
    """An oracle that ignores the means for as long as an action can show an unseen arm."""

    statistics: Totals
    oracle: Oracle
    masked: MaskedOracle

    def __init__(self, statistics: Totals, oracle: Oracle) -> None:
        self.statistics, self.oracle = statistics, oracle
        self.problem, self.masked = oracle.problem, oracle.masked

    @kernel
    def solve(self, means: np.ndarray) -> Indices:
        chosen = self.statistics.first_look(self.masked)
        return chosen if len(chosen) else self.oracle.solve(means)
