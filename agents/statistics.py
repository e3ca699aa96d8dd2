"""`Totals`, under the name that the manual gives it."""

from combgym.totals import Totals

ArmStatistics = Totals
