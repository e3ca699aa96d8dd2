"""`Totals`, under the name that agents know it by."""

from combgym.totals import Totals

ArmStatistics = Totals
