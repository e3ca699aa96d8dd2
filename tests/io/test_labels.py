import collections
import json
import math

import numpy as np
import pytest

from combgym import Problem
from combgym.io.labels import as_label, as_labels
from combgym.rewards import Cascade
from combgym.structures import SpanningTree

PLAIN = ["a", 7, 0.5, ("u", (1, 2)), (3, 4)]
FROM_NUMPY = [np.str_("a"), np.int32(7), np.float64(0.5), ("u", np.array([1, 2])), [np.int8(3), 4]]


@pytest.mark.parametrize("names", [FROM_NUMPY, json.loads(json.dumps(PLAIN))])
def test_every_part_gives_a_name_the_same_form(names):
    assert repr(Problem.from_labels(names).arm_labels) == repr(PLAIN)
    assert repr(Cascade.problem(names, 2).arm_labels) == repr(PLAIN)
    assert repr(SpanningTree([(names[0], name) for name in names[1:]]).graph.nodes) == repr(PLAIN)


def test_a_namedtuple_keeps_its_fields():
    well = collections.namedtuple("Well", "row column")("B", np.int64(3))
    assert repr(as_label(well)) == "Well(row='B', column=3)"


@pytest.mark.parametrize("name", [{"a": 1}, ("a", {1}), math.nan, ("a", np.float64("nan"))])
def test_what_cannot_be_looked_up_is_no_name(name):
    with pytest.raises(ValueError, match="cannot be a name"):
        as_label(name)


def test_a_list_of_labels_may_have_a_missing_one():
    assert repr(as_labels(np.array([1.0, np.nan]))) == "[1.0, nan]"
