"""SlateTS: its posterior against numerical integration, and what it learns."""

import gymnasium
import numpy as np
import pytest

import agents
import combgym
from agents.regret.slate_ts import SlateTS
from combgym.outcomes.slates import PositionBased
from combgym.structures import Slates


def problem_of(items="xyz", effects=(1, 0.5), **options):
    slates = Slates(list(items), 2, effects)
    return combgym.Problem(slates, **options)


def show(agent, shown, clicked, times=1, context=None):
    problem = agent.problem
    for _ in range(times):
        agent.observe(problem.observation(problem.structure.clicks(shown, clicked), None, context))


def test_an_item_seen_in_one_position_is_known_in_the_other():
    agent = SlateTS(problem_of(), seed=0)
    show(agent, ["y", "x"], ["x"], 60)
    show(agent, ["y", "x"], ["y"], 40)
    show(agent, ["y", "x"], [], 100)
    # x has 60 clicks in 200 at half the attention, so θ/2 follows Beta(61, 141), nearly uncut.
    row = agent.estimates(0.9).loc[[("x", 1)]].iloc[0]
    assert row["count"] == 0
    assert row["mean"] == pytest.approx(2 * 61 / 202, abs=0.008)  # four standard errors
    assert [row.low, row.high] == pytest.approx([0.500, 0.712], abs=0.018)
    assert agent.problem.structure.names(agent.recommend()) == ["x", "z"]


def test_with_unknown_effects_the_sweeps_follow_the_joint_posterior():
    agent = SlateTS(problem_of("xy", None), seed=0)
    for shown, clicked, times in [("xy", "x", 4), ("xy", "", 1), ("yx", "y", 2), ("yx", "x", 2)]:
        show(agent, list(shown), list(clicked), times)
    x, y, first, second = np.meshgrid(*[(np.arange(24) + 0.5) / 24] * 4)
    chances = np.array([x * first, y * first, x * second, y * second]).reshape(4, -1)
    density = np.exp([4, 2, 2, 0] @ np.log(chances) + [1, 2, 2, 5] @ np.log1p(-chances))
    draws = []
    for _ in range(4000):
        agent.act()
        draws.append(agent.scores.copy())
    # The deviations are below 0.17, so this is four standard errors of 2,000 independent draws.
    assert np.mean(draws, axis=0) == pytest.approx(chances @ density / density.sum(), abs=0.015)


@pytest.mark.parametrize("known", [True, False])
def test_it_matches_users_to_items_when_the_second_position_is_the_better(known):
    effects, users = [0.4, 1], [[0.9, 0.5, 0.1], [0.1, 0.5, 0.9]]
    problem = problem_of(effects=effects if known else None, context_shape=1)
    env = combgym.make_env(combgym.Instance(problem, PositionBased(users, effects, [[3], [7]])))
    agent, (obs, _) = SlateTS(env, seed=0), env.reset(seed=0)
    for _ in range(1000):
        obs = env.step(agent.act(obs))[0]
        agent.observe(obs)
    assert problem.structure.names(agent.recommend([3])) == ["y", "x"]
    assert problem.structure.names(agent.recommend([7])) == ["y", "z"]
    # y has some 400 looks, so an error of 0.1 is about three standard errors.
    assert agent.attractions([3])["y"] == pytest.approx(0.5, abs=0.1)
    assert agent.position_effects() == pytest.approx(effects, abs=0.1)


@pytest.mark.parametrize("context", [None, [1.0, 2.0]])
@pytest.mark.parametrize("effects", [None, (1, 0.5)])
def test_a_saved_agent_continues_exactly_and_reports_change_nothing(tmp_path, effects, context):
    problem = problem_of(effects=effects, context_shape=context and 2)
    agent = SlateTS(problem, seed=0, discount=0.99)
    for t in range(5):
        shown = problem.structure.names(agent.act(context=context))
        show(agent, shown, shown[:1], context=context and [t, t % 2])
    agent.save(tmp_path / "slates.agent")
    twin = agents.load(tmp_path / "slates.agent", kind=SlateTS)
    assert twin.problem.structure == problem.structure
    agent.attractions()
    for _ in range(5):
        for each in (agent, twin):
            shown = problem.structure.names(each.act(context=context))
            show(each, shown, shown[1:], context=context)
        assert agent.scores.tolist() == twin.scores.tolist()


def test_it_obeys_masks_and_minimises_costs():
    agent = SlateTS(problem_of(sense="min"), seed=0)
    show(agent, ["x", "y"], ["x"], 100)
    show(agent, ["z", "y"], [], 100)
    names = agent.problem.structure.names
    assert set(names(agent.act())) == {"y", "z"}
    assert names(agent.act(available=[1, 1, 0, 1, 1, 0])) == ["y", "x"]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: SlateTS(gymnasium.make("TopK-v0")), "needs Slates"),
        (lambda: SlateTS(problem_of(family="gaussian")), "a click or none"),
        (lambda: SlateTS(problem_of(context_shape=(6, 2))), "use LinTS"),
        (lambda: SlateTS(problem_of(context_shape=2), prior_mean=0.1), "no prior_mean"),
        (lambda: SlateTS(problem_of(context_shape=2)).act(), "needs the round's context"),
    ],
)
def test_what_it_cannot_do_is_refused_in_words(call, words):
    with pytest.raises(ValueError, match=words):
        call()
