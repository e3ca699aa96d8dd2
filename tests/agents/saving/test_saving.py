import contextlib
import inspect
import io
import json
import os
import pickle
import runpy
import zipfile
from pathlib import Path

import gymnasium
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import agents
import combgym
from agents.regret.sampling import lazy
from agents.saving import archive
from agents.saving.state import state_of
from agents.saving.values import decode, encode
from combgym.families import Bounded, Gaussian
from combgym.structures import Explicit, Partition, Structure, TopK

FIXTURES = Path(__file__).with_name("fixtures")
RECIPE = runpy.run_path(str(FIXTURES / "regenerate.py"))
CLASSES = RECIPE["saveable_classes"]()

# Stored integers that no kernel uses as an index, so that any value is safe.
COUNTERS = {"now", "end", "due", "cursors", "changes", "leaves", "n_changed"}
COUNTERS |= {"steps", "epochs", "horizons", "ends", "last_used"}


def batch(n=6, k=2):
    problem = combgym.Problem.from_labels(
        range(n), k, family="gaussian", sigma=0.5, features=np.eye(n)
    )
    return combgym.make_env(combgym.Instance(problem, np.linspace(0, 1, n)))


def play(agent, env, rounds, seed):
    obs, _ = env.reset(seed=seed)
    actions = []
    for _ in range(rounds):
        actions.append(agent.act(obs))
        agent.observe(obs := env.step(actions[-1])[0])
    return np.array(actions)


def assert_continues(agent, env, path, rounds=60, **own):
    agent.save(path)
    twin = agents.load(path, **own)
    assert type(twin) is type(agent)
    np.testing.assert_array_equal(play(twin, env, rounds, 1), play(agent, env, rounds, 1))
    np.testing.assert_equal(state_of(twin), state_of(agent))
    np.testing.assert_array_equal(twin.recommend(), agent.recommend())
    return twin


def rewrite(source, target, change):
    """A copy with a valid checksum, after `change(document, arrays)`."""
    document, arrays = archive.read(source)
    change(document, arrays)
    archive.write(target, document, arrays)
    return target


@pytest.fixture
def saved(tmp_path):
    agent = agents.CTS(env := batch(), seed=0, sampler="lazy")
    play(agent, env, 20, 0)
    agent.save(tmp_path / "saved")
    return tmp_path / "saved"


@pytest.mark.parametrize("rounds", [0, 2, 300])
def test_every_agent_continues_exactly(bandit, rounds, tmp_path):
    agent = bandit(env := batch())  # unseeded, so only the file can carry its stream
    play(agent, env, rounds, 0)
    agent.act(), agent.act()  # proposals that await feedback are state too
    assert_continues(agent, env, tmp_path / "agent")


@pytest.mark.parametrize("env_id", combgym.envs.ids.BUILDERS)
def test_every_problem_is_rebuilt(env_id, tmp_path):
    agent = agents.CTS(env := gymnasium.make(env_id), seed=3)
    play(agent, env, 5, 0)
    problem = assert_continues(agent, env, tmp_path / "agent", rounds=5).problem
    assert not unchecked_integers(tmp_path / "agent", tmp_path / "forged")
    assert problem.structure == agent.problem.structure
    assert repr(problem) == repr(agent.problem)
    assert problem.unit_labels == agent.problem.unit_labels
    assert problem.arm_labels == agent.problem.arm_labels
    np.testing.assert_equal(problem.positions, agent.problem.positions)


def test_options_are_kept_as_they_were_given(tmp_path):
    priors = {0: 0.9}
    agent = agents.CTS(env := batch(), discount=0.9, sigma=np.full(6, 0.2), prior_mean=priors)
    priors["changed later"] = 1
    play(agent, env, 10, 0)
    twin = assert_continues(agent, env, tmp_path / "agent")
    assert_continues(twin, env, tmp_path / "again")
    assert_continues(pickle.loads(pickle.dumps(twin)), env, tmp_path / "again")


atoms = st.none() | st.booleans() | st.integers() | st.floats() | st.text()


@given(st.recursive(atoms, lambda inner: st.lists(inner) | st.tuples(inner, inner), max_leaves=8))
def test_values_keep_their_types(value):
    text = json.dumps(encode({"key": value, (1, "1"): 2}, []), allow_nan=False)
    assert repr(decode(json.loads(text), [])) == repr({"key": value, (1, "1"): 2})


@pytest.mark.parametrize(
    "part", [Partition([0, 0, 1]), Explicit([[0, 1], [2]]), Bounded(-1, 5), Gaussian([1, 2])]
)
def test_parts_are_rebuilt(part):
    twin = decode(json.loads(json.dumps(encode(part, []))), [])
    assert (type(twin), twin.definition()) == (type(part), part.definition())


def test_a_function_is_given_again(tmp_path):
    def oracle(means):
        return TopK(6, 2).best(means)

    agent = agents.CTS(env := batch(), oracle=oracle)
    assert_continues(agent, env, path := tmp_path / "agent", oracle=oracle)
    with pytest.raises(ValueError, match=r"agents.load\(path, oracle=...\)"):
        agents.load(path)
    with pytest.raises(ValueError, match="needs no 'discount'"):
        agents.load(path, oracle=oracle, discount=0.5)


def test_a_problem_with_a_class_of_ones_own_is_given_again(tmp_path):
    class Single(Structure):
        def best(self, scores):
            return np.eye(self.n)[np.argmax(scores)]

    env = combgym.make_env(combgym.Instance(combgym.Problem(Single(3)), [0.2, 0.5, 0.6]))
    assert_continues(agents.CUCB(env), env, path := tmp_path / "agent", problem=env)
    with pytest.raises(ValueError, match="problem="):
        agents.load(path)
    with pytest.raises(ValueError, match="does not fit the problem given"):
        agents.load(path, problem=combgym.Problem(Single(4)))


def test_a_tuning_constant_can_change_between_saving_and_loading(tmp_path, monkeypatch):
    agent = agents.CTS(env := batch(n=60), seed=0)
    play(agent, env, 50, 0)
    agent.save(path := tmp_path / "agent")
    monkeypatch.setattr(lazy, "_PAYS_FROM", 1000)
    assert [isinstance(a.sampler, lazy.LazySampler) for a in (agent, agents.CTS(env))] == [
        True,
        False,
    ]
    np.testing.assert_array_equal(play(agents.load(path), env, 50, 1), play(agent, env, 50, 1))


def test_options_are_stored_resolved(tmp_path):
    agents.CTS(batch(), seed=4).save(tmp_path / "agent")
    document, arrays = archive.read(tmp_path / "agent")
    options = {name: decode(value, arrays) for name, value in document["arguments"].items()}
    assert options.pop("sigma").tolist() == [0.5] * 6
    assert options.pop("problem").n_arms == 6
    assert options == {
        **{"seed": 4, "oracle": "exact", "posterior": "gaussian", "sampler": "plain"},
        **{"discount": 1.0, "prior": "flat", "prior_mean": None, "prior_weight": 1},
        "covariance": None,
    }


def test_priors_by_label_in_a_series_are_kept(tmp_path):
    agent = agents.CTS(env := batch(), prior_mean=pd.Series({4: 0.9, 1: 0.1}))
    assert_continues(agent, env, tmp_path / "agent")


def test_a_failed_save_keeps_the_old_file(saved, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(ValueError, match="No space left"):
        agents.Random(batch()).save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_damage_is_refused_or_harmless(saved, tmp_path):
    content, state = saved.read_bytes(), state_of(agents.load(saved))
    rng, broken, reasons = np.random.default_rng(0), tmp_path / "broken", []
    for place in rng.integers(len(content), size=300):
        flipped = bytearray(content)
        flipped[place] ^= 1 << rng.integers(8)
        broken.write_bytes(flipped)
        try:  # a flip in a zip's dates or attributes changes nothing that is read
            np.testing.assert_equal(state_of(agents.load(broken)), state)
        except ValueError as error:
            reasons.append(str(error))
        broken.write_bytes(content[:place])
        with pytest.raises(ValueError, match="damaged"):
            agents.load(broken)
    assert len(reasons) > 150
    assert all("damaged" in reason or "not an agent file" in reason for reason in reasons)


def test_an_edit_breaks_the_checksum(saved, tmp_path):
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(tmp_path / "edited", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'"k", 2', b'"k", 3'))
    with pytest.raises(ValueError, match="checksum"):
        agents.load(tmp_path / "edited")


def test_pickles_are_never_read(saved, tmp_path, monkeypatch):
    (tmp_path / "pickled").write_bytes(pickle.dumps({}))
    with pytest.raises(ValueError, match="not an agent file"):
        agents.load(tmp_path / "pickled")
    np.save(objects := io.BytesIO(), np.array([{}]))
    monkeypatch.setattr(np, "save", lambda file, *_, **__: file.write(objects.getvalue()))
    with pytest.raises(ValueError, match="allow_pickle=False"):
        agents.load(rewrite(saved, tmp_path / "objects", lambda *_: None))


def test_sizes_are_limited(saved, monkeypatch):
    agent = agents.load(saved)
    monkeypatch.setattr(archive, "MAX_BYTES", 1000)
    for attempt in (agents.load, agent.save):
        with pytest.raises(ValueError, match="the limit"):
            attempt(saved)


def set_array(field, value):
    return lambda document, arrays: arrays.__setitem__(document["state"][field]["array"], value)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d, _: d.update(version=4), "version 4, newer.*Upgrade"),
        (lambda d, _: d.update(format="other"), "not an agent file"),
        (lambda d, _: d.update({"class": "load"}), "unknown agent"),
        (lambda d, _: d.update(state=[]), "damaged"),
        (lambda d, _: d["arguments"].update(problem={"os.system": "true"}), "damaged"),
        (lambda d, _: d["arguments"].update(discount=7), "discount is 7"),
        (lambda d, _: d["state"].update(rng=3), "damaged"),
        (lambda d, _: d["state"].update({"sampler.wheel.now": 2**70}), "damaged"),
        (lambda d, _: d["state"].update({"statistics.rounds": "many"}), "not of type float"),
        (lambda d, _: d["state"].pop("statistics.sums"), "differ in statistics.sums"),
        (set_array("statistics.counts", np.ones(5)), r"shape \(5,\), where the problem needs"),
        (set_array("statistics.counts", np.ones(7)), r"shape \(7,\), where the problem needs"),
        (set_array("statistics.counts", np.ones(6, int)), "int64"),
        (set_array("statistics.sums", np.full(6, np.nan)), "a count or a sum"),
        (set_array("sampler.wheel.order", np.zeros(6, int)), "not a permutation"),
    ],
)
def test_inconsistent_files_are_refused(saved, change, message):
    with pytest.raises(ValueError, match=message):
        agents.load(rewrite(saved, saved, change))


def unchecked_integers(source, target):
    """The stored integers that `load` accepts with a value far outside any array."""
    unchecked = set()
    for field, value in state_of(agents.load(source)).items():
        is_integer = np.asarray(value).dtype.kind in "iu" and np.size(value)
        for wild in (-(10**6) - 1, 10**6 + 1) if is_integer else ():
            change = (
                set_array(field, np.full(value.shape, wild).astype(value.dtype))
                if np.ndim(value)
                else lambda d, _, field=field, wild=wild: d["state"].update({field: wild})
            )
            with contextlib.suppress(ValueError):
                agents.load(rewrite(source, target, change))
                unchecked.add(field.split(".")[-1])
    return unchecked - COUNTERS


@pytest.mark.parametrize("cls", CLASSES)
def test_no_stored_index_can_leave_its_array(cls, tmp_path):
    agents.load(FIXTURES / f"v2-{cls.__name__}.agent").save(path := tmp_path / "agent")
    unchecked = unchecked_integers(path, tmp_path / "forged")
    assert not unchecked, "Check these in the part's after_load, or list them in COUNTERS."


@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        ("BestArm-Batch-v0", {"learner": "hedge", "answers": TopK(5, 2)}),
        ("BestArm-Batch-v0", {"learner": "adahedge", "tracking": "d", "shared": True}),
        ("BestArm-Grid-v0", {"learner": "ofw", "answers": "best-action"}),
        ("SpanningTree-v0", {"answers": "best-action"}),
        ("Routing-v0", {"answers": "best-action", "tracking": "d"}),
    ],
)
def test_every_learner_and_kind_of_answer_loads_at_any_moment(env_id, options, tmp_path):
    agent, path = agents.CombGame(env := gymnasium.make(env_id), seed=0, **options), tmp_path / "a"
    for seed in range(0, 15, 3):
        assert_continues(agent, env, path, rounds=2)
        play(agent, env, seed, seed)
    assert not unchecked_integers(path, tmp_path / "forged")


@pytest.mark.parametrize("file", sorted(FIXTURES.glob("*.agent")), ids=lambda file: file.stem)
def test_files_of_every_version_still_load(file):
    """A failure here means that a key changed: see fixtures/regenerate.py."""
    agent = agents.load(file)
    assert type(agent) is getattr(agents, file.stem.split("-")[1])
    assert agent.problem.unit_labels == RECIPE["LABELS"]
    assert agent.problem.names(agent.recommend()) == ["µ"]
    env = combgym.make_env(combgym.Instance(agent.problem, RECIPE["MEANS"]))
    assert (play(agent, env, 10, 0).sum(axis=1) == 1).all()


@pytest.mark.parametrize("file", sorted(FIXTURES.rglob("v2-*.agent")), ids=lambda file: file.stem)
def test_all_that_a_version_2_file_holds_is_loaded(file):
    document, arrays = archive.read(file)
    loaded = list(state_of(agents.load(file)).values())
    for key, stored in document["state"].items():
        value = np.ravel(decode(stored, arrays))
        if np.issubdtype(value.dtype, np.floating) and file.stem != "v2-CTS-learned-lazy":
            assert any(np.array_equal(value, np.ravel(each)) for each in loaded), key


def test_a_version_2_file_of_a_subclass_of_cts_opens(tmp_path):
    class Mine(agents.CTS):
        pass

    def as_own(document, _):
        document.update({"class": "Mine", "built_in": False})

    path = rewrite(FIXTURES / "v2-CTS.agent", tmp_path / "agent", as_own)
    built_in = agents.load(FIXTURES / "v2-CTS.agent")
    np.testing.assert_equal(state_of(agents.load(path, kind=Mine)), state_of(built_in))


def test_a_version_2_prior_that_was_due_is_refitted_on_loading():
    agent = agents.load(FIXTURES / "v2-CTS-learned-lazy.agent")
    loaded = agent.posterior.prior.tolist()
    agent.posterior.fit()
    assert agent.posterior.prior.tolist() == loaded
    assert agent.posterior.until_refit > 0
    assert agent.sampler.wheel.end == 0


def test_a_version_2_model_of_contexts_stays_centred_where_it_was():
    agent = agents.load(FIXTURES / "Contextual-v0" / "v2-LinTS.agent")  # Gaussian: it has no range
    play(agent, gymnasium.make("Contextual-v0", family="gaussian"), 1, 0)
    assert agent.posterior.offset == 0


def test_older_files_keep_their_sigma_and_their_linear_model():
    for version in (1, 2):
        agent = agents.load(FIXTURES / f"v{version}-LinTS.agent")
        assert agent.problem.family.is_stated
        assert len(agent.posterior.features) == 4  # no intercept


@pytest.mark.parametrize("file", sorted(FIXTURES.glob("*/*.agent")), ids=lambda file: file.stem)
def test_files_of_other_worlds_keep_what_was_learnt(file):
    agent, env = agents.load(file), gymnasium.make(file.parent.name)
    assert agent.statistics.rounds == 300

    def regret(agent):
        play(agent, scored := combgym.wrappers.RecordRegret(env), 20, 1)
        return scored._tracker.regret

    assert regret(agent) < regret(type(agent)(env, seed=0)) / 2


def test_every_option_is_a_keyword(bandit):
    _, *options = inspect.signature(bandit).parameters.values()
    assert all(option.kind is option.KEYWORD_ONLY for option in options)
    assert "seed" in [option.name for option in options]
