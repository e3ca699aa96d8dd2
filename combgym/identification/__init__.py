"""What can be asked of the arms, how strongly data favour one answer, and when to stop."""

from combgym.identification.bets import Bennett, Betting, GaussianMixture, Rule
from combgym.identification.choice import make_rivals as make_rivals
from combgym.identification.question import Question as Question
from combgym.identification.question import ask as ask
from combgym.identification.rivals import Rivals as Rivals
from combgym.identification.stopping import Standing, StoppingRule

__all__ = ["Bennett", "Betting", "GaussianMixture", "Rule", "Standing", "StoppingRule"]
