import importlib
import json
import os
import shutil
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path

import gymnasium
import pytest

import combgym
from agents import CTS, CUCB, Uniform
from combgym.experiments import provenance
from combgym.wrappers import Drift, RecordRegret, ScoreActions

HERE, ROOT = Path(__file__).parent, Path(combgym.__file__).parents[1]
OWN_CODE = """
import dataclasses, functools, logging

import gymnasium
import numpy as np

import agents, own_helpers
from combgym.compiled import jit

SETTINGS, LOG = {"first": 0, "names": {"a", "b", "c"}}, logging.getLogger("own")

@dataclasses.dataclass
class Choice:
    last: int = 4

@functools.cache
def second():
    return 1

class Fixed:
    _shift = 0

    def __init__(self, problem, seed=None):
        self.problem = problem

    @property
    def units(self):
        return [SETTINGS["first"] + self._shift for _ in "x"] + [second() + own_helpers.OFFSET]

    def act(self):
        LOG.debug(Choice())
        return self.problem.action(self.units)

    def observe(self, observation):
        pass

SCALE = 2.0

@jit
def bonus(count):
    return SCALE / np.sqrt(count)

@agents.index_policy
def hopeful(mean, count, t, rng):
    return mean + bonus(count)

class Scaled(gymnasium.RewardWrapper):
    def __init__(self, env):
        super().__init__(env)
        self._factor = 3

    def reward(self, reward):
        return reward * self._factor

def run(out, **options):
    import combgym
    env = Scaled(gymnasium.make("TopK-v0"))
    factories = {"fixed": Fixed, "index": hopeful, "lambda": lambda p, seed: Fixed(p)}
    return combgym.simulate(env, factories, 5, 1, out=out, **options)
"""


@pytest.fixture
def own(tmp_path, monkeypatch):
    """Writes the user's two modules with one edit, imports them afresh and runs an experiment."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def run(old="", new="", **options):
        for name, text in {"own_code": OWN_CODE, "own_helpers": "OFFSET = 0"}.items():
            (tmp_path / f"{name}.py").write_text(text.replace(old, new))
            sys.modules.pop(name, None)
        importlib.invalidate_caches()
        return importlib.import_module("own_code").run(tmp_path / "out", **options)

    yield run
    del sys.modules["own_code"], sys.modules["own_helpers"]


def python(code, *path, **variables):
    variables |= {"PYTHONPATH": os.pathsep.join(map(str, path)), "NUMBA_DISABLE_JIT": "1"}
    command, options = [sys.executable, "-c", code], {"capture_output": True, "text": True}
    return subprocess.run(command, cwd=path[0], env=os.environ | variables, **options)


def simulate(out, agent=CTS, env=None, **options):
    env = env or gymnasium.make("TopK-v0")
    return combgym.simulate(env, {"a": agent}, rounds=5, seeds=2, out=out, **options)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"first": 0', '"first": 3', "'fixed' has been edited"),
        ("_shift = 0", "_shift = 3", "'fixed' has been edited"),
        ("return 1", "return 2", "'fixed' has been edited"),
        ("OFFSET = 0", "OFFSET = 1", "'fixed' has been edited"),
        ("mean + bonus", "mean - bonus", "'index' has been edited"),
        ("SCALE / np", "SCALE * np", "'index' has been edited"),
        ("SCALE = 2.0", "SCALE = 0.1", "'index' has been edited"),
        ("Fixed(p)", "hopeful(p)", "'lambda' has been edited"),
        ("_factor = 3", "_factor = 4", "environment or a wrapper"),
        ("reward * self", "reward / self", "environment or a wrapper"),
    ],
)
def test_an_edit_that_the_runs_depend_on_is_refused_unless_trusted(own, old, new, message):
    first = own()
    with pytest.raises(ValueError, match=f"{message}.*--trust-code"):
        own(old, new)
    assert own(old, new, trust_code=True).final.equals(first.final)


def test_comments_and_unrelated_code_do_not_matter(own):
    first = own()
    assert own("SCALE = 2.0", "# A remark.\nUNUSED = []\nSCALE = 2.0").final.equals(first.final)


def test_other_processes_resume_until_a_built_in_agent_is_edited(own, tmp_path):
    own()
    for package in ("combgym", "agents"):
        shutil.copytree(ROOT / package, tmp_path / package)
    code = "import own_code; print(own_code.run('apart').final.seconds.sum())"
    first, second = (python(code, tmp_path, PYTHONHASHSEED=seed) for seed in "12")
    assert float(first.stdout) == float(second.stdout)
    source = tmp_path / "agents" / "regret" / "index_policy.py"
    source.write_text(source.read_text() + "\nEDITED = True\n")
    assert "the source of combgym" in python(code, tmp_path).stderr


@pytest.mark.parametrize("env_id", combgym.envs.ids.BUILDERS)
def test_playing_does_not_change_a_fingerprint(env_id):
    from combgym.experiments.fingerprints import fingerprint

    env = gymnasium.make(env_id)
    fresh = fingerprint(env)
    env.reset(seed=0)
    env.step(env.action_space.sample())
    assert fingerprint(env) == fresh == fingerprint(gymnasium.make(env_id))
    assert fresh.doubt is None


def test_built_in_wrappers_resume(tmp_path):
    from combgym.experiments.fingerprints import fingerprint

    env = RecordRegret(Drift(gymnasium.make("TopK-v0", max_episode_steps=3), every=2))
    agent = partial(CUCB, exploration=0.5)
    assert simulate(tmp_path, agent, env).final.equals(simulate(tmp_path, agent, env).final)
    assert fingerprint(ScoreActions(env)).doubt is None


def reads_a_file(problem, seed):
    return CTS(problem, seed=seed + len(Path(__file__).read_text()))


def holds_a_lock(problem, seed, lock=threading.Lock()):  # noqa: B008
    return CTS(problem, seed=seed)


@pytest.mark.parametrize(
    ("agent", "message"), [(reads_a_file, "uses `read_text`"), (holds_a_lock, "holds a lock")]
)
def test_code_that_cannot_be_examined_resumes_only_on_trust(tmp_path, agent, message):
    first = simulate(tmp_path, agent)
    with pytest.raises(ValueError, match=message):
        simulate(tmp_path, agent)
    assert simulate(tmp_path, agent, trust_code=True).final.equals(first.final)


def test_trust_excuses_no_setting_and_mixed_runs_say_so(own, tmp_path):
    assert own().notes == []
    shutil.rmtree(tmp_path / "out" / "runs" / "1")
    own("_factor = 3", "_factor = 4", trust_code=True)
    assert "not all played by the same code" in combgym.load_results(tmp_path / "out").notes[0]
    with pytest.raises(ValueError, match="beta was 1"):
        own(beta=0.5, trust_code=True)


def test_a_second_experiment_is_kept_out_while_the_first_runs(tmp_path):
    started, may_end, calls = threading.Event(), threading.Event(), []

    def slow(problem, seed):
        calls.append(seed)
        if len(calls) == 2:  # the first call only tries the factory
            started.set()
            may_end.wait(60)
        return CTS(problem, seed=seed)

    first = threading.Thread(target=simulate, args=(tmp_path, slow))
    first.start()
    try:
        started.wait(60)
        with pytest.raises(ValueError, match="Another experiment is running"):
            simulate(tmp_path, CUCB)
    finally:
        may_end.set()
        first.join()
    assert len(combgym.load_results(tmp_path).final) == 2


def test_a_run_copied_from_another_experiment_is_refused(tmp_path):
    simulate(tmp_path / "cts"), simulate(tmp_path / "cucb", CUCB)
    shutil.copy(tmp_path / "cucb/runs/0/1.json", tmp_path / "cts/runs/0/1.json")
    for use in (combgym.load_results, partial(simulate, trust_code=True)):
        with pytest.raises(ValueError, match=r"1\.json is a run of another experiment"):
            use(tmp_path / "cts")


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_folder_of_each_version_resumes_only_on_trust(tmp_path, version):
    out = shutil.copytree(HERE / f"results-v{version}" / "sweep", tmp_path / "out")
    stored, options = combgym.load_results(out).final, {"seeds": 1, "max_rounds": 4, "out": out}
    sweep = partial(combgym.sweep, "BestArm-Batch-v0", {"uniform": Uniform}, {"d": [5]})
    for _ in range(2):  # trust is not remembered
        with pytest.raises(ValueError, match="--trust-code"):
            sweep(kind="identify", **options)
        assert sweep(kind="identify", trust_code=True, **options).final.equals(stored)
    assert combgym.load_results(out).final.equals(stored)
    assert json.loads((out / "point-1" / "experiment.json").read_text())["version"] == 2
    simulate(tmp_path / "other", Uniform)
    run = json.loads((tmp_path / "other/runs/0/0.json").read_text()) | {"agent": "uniform"}
    (out / "point-1/runs/0/0.json").write_text(json.dumps(run))
    with pytest.raises(ValueError, match="a run of another experiment"):
        combgym.load_results(out)


def test_another_version_of_combgym_resumes_only_on_trust(tmp_path, monkeypatch):
    run = partial(combgym.simulate, "TopK-v0", {"cts": CTS}, rounds=5, seeds=1, out=tmp_path)
    stored, installed = run().final, provenance.versions()
    monkeypatch.setattr(provenance, "versions", lambda: installed | {"combgym": "99.0"})
    with pytest.raises(ValueError, match=r"version of combgym was .* now 99\.0.*--trust-code"):
        run()
    assert run(trust_code=True).final.equals(stored)


def test_version_2_opens_with_keys_and_columns_that_it_does_not_know(tmp_path):
    out = shutil.copytree(HERE / "results-v2" / "simulate", tmp_path / "out")
    for path in out.rglob("*.json"):
        content = json.loads(path.read_text()) | {"later": 1}
        content.get("final", {})["later"] = 7
        path.write_text(json.dumps(content))
    final = combgym.load_results(out).final
    assert final.later.tolist() == [7]
    assert final.regret[0] == pytest.approx(3 * (0.97 - 0.892))


@pytest.mark.parametrize(
    "command",
    [
        "run TopK-v0 --agent cts --rounds 5 --seeds 1",
        "identify BestArm-Batch-v0 --agent uniform --max-rounds 5 --seeds 1",
        "sweep sweep.toml",
    ],
)
def test_commands_take_the_flag(cli, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(combgym.Results, "report", lambda self, folder: folder)
    monkeypatch.setattr(combgym.Sweep, "report", lambda self, folder: folder)
    Path("sweep.toml").write_text('env = "TopK-v0"\nrounds = 5\nseeds = 1\nagents = ["cts"]')
    arguments = [*command.split(), "--out", "out"]
    assert cli(*arguments)[0] == cli(*arguments)[0] == 0
    monkeypatch.setattr("combgym.experiments.resuming.SOURCE_DIGEST", "another")
    status, output = cli(*arguments)
    assert (status, "--trust-code" in output) == (1, True)
    assert cli(*arguments, "--trust-code")[0] == 0


@pytest.mark.parametrize("options", [{}, {"prior_mean": 0.5}])
def test_python_resumes_what_the_command_line_began(cli, tmp_path, options):
    spec = "".join(["cucb:label=a", *(f",{name}={value}" for name, value in options.items())])
    assert (
        cli("run", "TopK-v0", "--agent", spec, "--rounds=5", "--seeds=1", "--out", tmp_path)[0] == 0
    )
    stored = combgym.load_results(tmp_path).final
    factory = partial(CUCB, **options) if options else CUCB
    resumed = combgym.simulate(gymnasium.make("TopK-v0"), {"a": factory}, 5, 1, out=tmp_path)
    assert resumed.final.equals(stored)
