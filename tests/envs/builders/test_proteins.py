import itertools

import numpy as np
import pandas as pd
import pytest

from combgym.envs.builders.proteins import protein_design

WIDE = {"Site": [7, 8, 9], "wildtype": list("ACA"), "A": [1, 0, 2], "cys": [3, None, -1]}
MAVE = """# Accession: urn:mavedb:0
# Licence: CC0
accession,hgvs_nt,hgvs_pro,score
urn:0#1,NA,p.Pro73Gln,0.25
urn:0#2,NA,p.Pro73Gln,0.75
urn:0#3,NA,p.Pro73=,1
urn:0#4,NA,p.Pro73Ter,9
urn:0#5,NA,p.[Pro73Ala;Lys9Ser],9
urn:0#6,NA,p.Lys9Ala,NA
urn:0#7,NA,K9S,-0.5
"""


def scores_of(instance):
    return dict(zip(instance.problem.unit_labels, instance.means.tolist(), strict=True))


def test_a_wide_table():
    expected = {(7, "A"): 1, (7, "C"): 3, (8, "A"): 0, (9, "A"): 2, (9, "C"): -1}
    frame = pd.DataFrame(WIDE)
    for data in (frame, frame.set_index("Site"), frame.set_index("Site").rename_axis(None)):
        assert scores_of(protein_design(data)) == expected


def test_variants(tmp_path):
    (tmp_path / "t.csv").write_text(MAVE)
    expected = {(9, "S"): -0.5, (73, "P"): 1, (73, "Q"): 0.5}
    with pytest.warns(UserWarning, match="3 of 7 rows.*row 7"):
        assert scores_of(protein_design(tmp_path / "t.csv")) == expected
    with pytest.warns(UserWarning, match="3 of 7 rows"):
        assert scores_of(protein_design(tmp_path / "t.csv", wild_type=0)) == {
            (9, "K"): 0,
            **expected,
        }


def test_the_best_design_agrees_with_brute_force():
    scores = np.random.default_rng(0).normal(size=(4, 20))
    totals = list(map(sum, itertools.product(*scores[1:])))
    assert protein_design(scores, "1-3").best.value == pytest.approx(max(totals))
    assert protein_design(scores, "1-3", sense="min").best.value == pytest.approx(-min(totals))


@pytest.mark.parametrize(
    ("sites", "chosen"), [(8, {8}), ([7, "9"], {7, 9}), ("7-8", {7, 8}), ("9, 7-7", {7, 9})]
)
def test_sites(sites, chosen):
    assert {site for site, _ in protein_design(WIDE, sites).problem.unit_labels} == chosen


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (WIDE, {"sites": "7-999999999999"}, "no score at site '10'"),
        (WIDE, {"sites": "9-7"}, "no score at site '9-7'"),
        (WIDE, {"sites": []}, "sites is empty"),
        (WIDE, {"wild_type": 0}, "apply to a table of variants"),
        ({**WIDE, "Site": [7, 7, 9]}, {}, "repeats the site '7'"),
        ({"x": [1], "z": [2]}, {}, "one column for each residue"),
        ({"mutant": ["A1C", "G1D"], "score": [1, 2]}, {}, "earlier rows have A at site 1"),
        ({"mutant": ["wt"], "score": [1]}, {}, "no single substitution"),
    ],
)
def test_refusals(table, options, message):
    with pytest.raises(ValueError, match=message):
        protein_design(table, **options)
