import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.stats import f_oneway

from combgym.envs.builders.batches import batch_experiment


def complaints(*arguments, **options):
    with warnings.catch_warnings(record=True, action="always") as caught:
        batch_experiment(*arguments, **options)
    return [str(each.message) for each in caught if "luck" in str(each.message)]


def clicks(rates, rows):
    rng = np.random.default_rng(0)
    items = rng.integers(len(rates), size=rows)
    return pd.DataFrame({"arm": items, "value": (rng.random(rows) < rates[items]).astype(int)})


def test_a_few_clicks_warn_alike_in_every_form_of_table():
    log = clicks(np.full(80, 0.0038), 10_000)
    [message] = complaints(log)
    assert f"p = {f_oneway(*[rows for _, rows in log.groupby('arm').value]).pvalue:.2f}" in message
    totals = log.groupby("arm").value.agg(hits="sum", views="size").reset_index()
    totals["misses"] = totals.views - totals.hits
    assert complaints(totals, value="hits", trials="views") == [message]
    assert complaints(totals, counts="misses:0,hits:1") == [message]
    assert complaints(log.assign(value=log.value * 1e-30)) == [message]


def test_enough_clicks_do_not_warn():
    assert not complaints(clicks(np.linspace(0.01, 0.2, 20), 10_000))


def test_a_leader_with_one_lucky_trial_warns_although_the_rest_differ():
    table = {"arm": list("abcd"), "value": [100, 200, 300, 1], "views": [1000, 1000, 1000, 1]}
    # By hand: sigma² = 460 / 2997, and tau² = (6.88 - 0.1535) / 667.3.
    assert "about 94%" in complaints(table, trials="views")[0]
    assert not complaints(table, trials="views", sense="min")


def test_public_tables_do_not_warn(data_folder):
    for factors in ("ligand", "ligand,base", "ligand,base,additive"):
        assert not complaints(data_folder / "batch/buchwald-hartwig.csv", factors, "yield")
    for name in ("559_summary_RandomSamping.csv", "511_summary_LilUCB.csv"):
        counts = "unfunny:1,somewhat_funny:2,funny:3"
        assert not complaints(data_folder / "batch" / name, "caption", counts=counts)


@pytest.mark.filterwarnings("default")
def test_the_command_line_gives_one_plain_line(cli, tmp_path):
    clicks(np.full(80, 0.0038), 10_000).to_csv(path := tmp_path / "log.csv", index=False)
    options = ["--set", f"data={path}", "--agent", "cts", "--rounds", 2, "--seeds", 1]
    status, output = cli("run", "BatchExperiment-v0", *options)
    [line] = [line for line in output.splitlines() if "luck" in line]
    assert status == 0
    assert line.startswith("Warning: 10,000 measurements are too few")
    assert ".py" not in output
