"""Which statistic and which table of rivals suit a question."""

from combgym.families import Family, Gaussian
from combgym.identification.glr import GLR, GaussianGLR
from combgym.identification.near_swaps import NearSwaps
from combgym.identification.nonconvex import NonconvexGLR
from combgym.identification.question import Question
from combgym.identification.rivals import Rivals
from combgym.identification.search import Search
from combgym.identification.swaps import GroupSwaps, TreeSwaps
from combgym.structures import Partition, SpanningTree, TopK

MOST_IN_FULL = 10_000  # swaps; a table of more would make up most of a round's cost


def make_rivals(question: Question) -> Rivals:
    """A table of swaps where those suffice, and otherwise a search."""
    glr = make_glr(question)
    if question.by_swaps and type(question.structure) in (TopK, Partition):
        is_short = question.n_rivals <= max(MOST_IN_FULL, question.structure.n)
        return GroupSwaps(question, glr) if is_short else NearSwaps(question, glr)
    if question.by_swaps and type(question.structure) is SpanningTree:
        return TreeSwaps(question, glr)
    return Search(question, glr)


def make_glr(question: Question) -> GLR:
    """The fastest kind that is exact for the question's family."""
    family = question.problem.family
    family.check_stated("A stopping rule")
    if isinstance(family, Gaussian) and question.structure.any_sign:
        return GaussianGLR(question)
    return GLR(question) if type(family).bend is Family.bend else NonconvexGLR(question)
