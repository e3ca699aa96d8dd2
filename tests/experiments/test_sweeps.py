from functools import partial
from pathlib import Path

import gymnasium
import pytest
from matplotlib.figure import Figure
from pandas.testing import assert_frame_equal

import combgym
from agents import CTS

FILE = """
env = "TopK-v0"
rounds = 4e1
seeds = 2

[options]
means = [0.9, 0.5, 0.1]

[vary]
k = [1, 2]

[[agents]]
name = "cts"
vary.discount = [1, 0.5]
"""


def sweep(**changes):
    arguments = {"vary": {"k": [1, 2]}, "options": {"means": [0.9, 0.5, 0.1]}, "rounds": 40}
    agents = combgym.agent_grid("cts", CTS, discount=[1, 0.5])
    return combgym.sweep("TopK-v0", agents, seeds=2, **arguments | changes)


def numbers(frame):
    return frame.drop(columns="seconds").reset_index(drop=True)


def test_each_point_is_a_plain_experiment():
    found = sweep()
    env = gymnasium.make("TopK-v0", means=[0.9, 0.5, 0.1], k=2)
    alone = combgym.simulate(env, {"cts:discount=0.5": partial(CTS, discount=0.5)}, 40, 2)
    assert_frame_equal(numbers(found.final[6:]).drop(columns="k"), numbers(alone.final))
    line = found.plot(axes=Figure().add_subplot()).lines[1]
    assert line.get_xydata()[1] == pytest.approx([2, alone.final.regret.mean()])
    namespace = {}
    exec(found.command, namespace)
    assert_frame_equal(numbers(namespace["results"].final), numbers(found.final))


def test_a_file_gives_the_same_sweep_and_a_report(cli, tmp_path):
    (tmp_path / "sweep.toml").write_text(FILE, encoding="utf-8-sig", newline="\r\n")
    status, output = cli("sweep", tmp_path / "sweep.toml", "--out", tmp_path / "out")
    assert (status, output.count("cts:discount=0.5")) == (0, 2)
    loaded = combgym.load_results(tmp_path / "out")
    assert_frame_equal(numbers(loaded.final), numbers(sweep().final))
    assert "vary.discount = [1, 0.5]" in (tmp_path / "out" / "report.html").read_text("utf-8")
    assert_frame_equal(sweep(out=tmp_path / "out").final, loaded.final)
    with pytest.raises(ValueError, match="holds a sweep over"):
        sweep(out=tmp_path / "out", vary={"k": [1, 3]})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("k = [1, 2]", "k = [1, 9]", "cannot choose 9"),
        ("k = [1, 2]", "k = 1", "k is varied over 1"),
        ("k = [1, 2]", "k = [1, 1]", "without repeats"),
        ("k = [1, 2]", "means = [[1, 0]]", "both fixed and varied"),
        ("k = [1, 2]", f"k = {list(range(40))}\nsigma = {list(range(40))}", "more than 1,000"),
        ("[1, 0.5]", "[1, 7]", "discount is 7"),
        ("vary.discount", "vary.discont", "Did you mean 'discount'"),
        ("vary.discount", "discount", "Unknown key"),
        ("seeds", "sedes", "Did you mean 'seeds'"),
        ("rounds", "max_rounds", "simulate has no option 'max_rounds'"),
        ('env = "TopK-v0"', "", "'env' is missing"),
        ('"TopK-v0"', '"Topk"', "Did you mean 'TopK-v0'"),
        ('"TopK-v0"', "TopK-v0", "not valid TOML"),
        ("[[agents]]", "[agents]", "Give an array of tables"),
        ("seeds = 2", 'kind = "identify"', "identify has no option 'rounds'"),
    ],
)
def test_a_mistake_is_refused_before_any_run(cli, tmp_path, monkeypatch, old, new, message):
    monkeypatch.chdir(tmp_path)
    Path("sweep.toml").write_text(FILE.replace(old, new))
    status, output = cli("sweep", "sweep.toml", "--out", "out")
    assert (status, output.count("\n")) == (1, 1)
    assert message in output
    assert not Path("out").exists()
