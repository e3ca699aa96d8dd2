"""The studies at a small size. docs/reproduce.md has the full ones."""

import numpy as np
import pytest

import combgym
from combgym.suites import adversarial, bad_oracle, combgame, cts_greedy, hardness, one_unit


def test_cts_greedy(cli, tmp_path, monkeypatch):
    def small(quick, seeds):
        setups = hardness.setups(10_000, seeds) | one_unit.setups(1000, seeds)
        return setups | bad_oracle.setups(300, seeds)

    monkeypatch.setattr(cts_greedy, "setups", small)
    status, output = cli("reproduce", "cts-greedy", "--seeds", 3, "--out", tmp_path)
    assert status == 0
    assert "The two regret curves coincide in 3 of 3 seeds." in output
    results = combgym.load_results(tmp_path / "gap-0.02")
    assert results.final["plays[u3]"][3:].tolist() == results.plays["Beta"][:, 2].tolist()
    assert len(list(tmp_path.glob("part-*/*.pdf"))) == 5


def test_the_failing_oracle_is_a_true_approximation():
    assert bad_oracle.worst_allowed(np.array([0.9, 0.82, 0.7])).tolist() == [0, 1, 0]
    for guesses in np.random.default_rng(0).random((100, 3)):
        assert guesses @ bad_oracle.worst_allowed(guesses) >= 0.8 * guesses.max()


def test_combgame(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(combgame, "QUICK_SEEDS", {5: 5, 6: 5})
    status, output = cli("reproduce", "combgame", "--quick", "--out", tmp_path)
    assert status == 0
    results = combgym.load_results(tmp_path / "d-5")
    assert results.final.stopped.all()
    [row] = [line for line in output.splitlines() if line.startswith("lower bound")]
    assert float(row.split()[2]) == pytest.approx(400 * np.log(1 / 0.24), rel=0.02)
    assert all(name in output for name in ("Uniform", "AdaHedge", "OFW", "LLOO", "SoftChallenger"))
    assert (tmp_path / "against-d.pdf").is_file()


def test_adversarial(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(adversarial, "QUICK_ROUNDS", 100)
    status, output = cli("reproduce", "adversarial", "--quick", "--seeds", 2, "--out", tmp_path)
    assert status == 0
    final = combgym.load_results(tmp_path / "adversarial").final
    [row] = [line for line in output.splitlines() if line.split()[:2] == ["adversarial", "Hybrid"]]
    mean = final.regret[final.agent == "Hybrid"].mean()
    assert float(row.split()[-3]) == pytest.approx(mean, abs=0.5)
    assert (tmp_path / "regret.pdf").is_file()
