import gymnasium
import pytest

import combgym
from agents import CUCB, Uniform


@pytest.mark.parametrize(("play", "cls"), [(combgym.simulate, CUCB), (combgym.identify, Uniform)])
def test_an_instance_in_place_of_a_class_is_named_as_the_mistake(play, cls):
    env = gymnasium.make("TopK-v0")
    agent, name = cls(env.unwrapped.problem), cls.__name__
    for given in (agent, {"mine": agent}):
        with pytest.raises(ValueError, match=rf"instance of {name}.*partial\({name}, "):
            play(env, given)
