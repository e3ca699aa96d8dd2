import gymnasium
import pandas as pd
import pytest

import combgym
from agents import CTS, Random, Uniform


@pytest.mark.parametrize(
    ("run", "env_id", "agent", "length"),
    [
        (combgym.simulate, "TopK-v0", CTS, {"rounds": 50}),
        (combgym.identify, "BestArm-Batch-v0", Uniform, {"max_rounds": 50}),
    ],
)
def test_an_id_stands_for_its_environment(run, env_id, agent, length):
    by_id, made = (
        run(e, {"a": agent}, seeds=2, **length) for e in (env_id, gymnasium.make(env_id))
    )
    pd.testing.assert_frame_equal(*(r.final.drop(columns="seconds") for r in (by_id, made)))
    assert by_id.experiment == made.experiment


@pytest.mark.parametrize("run", [combgym.simulate, combgym.identify, combgym.sweep])
@pytest.mark.parametrize("typed", ["topk-v0", "TopK", "TopK-v1"])
def test_an_unknown_id_gets_a_suggestion(run, typed):
    with pytest.raises(ValueError, match=f"Unknown environment '{typed}'. Did you mean 'TopK-v0'"):
        run(typed, {"random": Random})


def test_the_id_of_another_kind_of_environment_is_refused():
    with pytest.raises(ValueError, match="Expected a combgym environment"):
        combgym.simulate("CartPole-v1", {"random": Random})


def test_the_warning_of_a_failed_run_points_to_the_caller():
    def broken(problem, seed):
        return Random(problem, seed=seed) if seed == 0 else 1 / 0

    with pytest.warns(UserWarning, match="1 of 2 runs failed") as caught:
        combgym.simulate("TopK-v0", {"broken": broken}, rounds=5, seeds=2)
    assert caught[0].filename == __file__


@pytest.mark.parametrize("name", combgym.__all__)
def test_every_lazy_name_loads(name):
    assert getattr(combgym, name).__name__.rpartition(".")[2] == name
