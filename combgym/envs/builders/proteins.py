"""Protein design under an additive model, from a deep mutational scan."""

import math
import numbers
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from combgym.checks import nearest, real
from combgym.envs.builders.noise import usual_sigma
from combgym.families import Gaussian
from combgym.instance import Instance
from combgym.io.ends import has_fractions
from combgym.io.table import Table, read_table
from combgym.io.tabs import Tabs
from combgym.problem import Problem
from combgym.structures import Partition

_LETTERS = "ACDEFGHIKLMNPQRSTVWY"
_CODES = "ALA CYS ASP GLU PHE GLY HIS ILE LYS LEU MET ASN PRO GLN ARG SER THR VAL TRP TYR"
_RESIDUES = dict(zip([*_LETTERS, *_CODES.split()], _LETTERS * 2, strict=True))
_SUBSTITUTION = re.compile(r"([^:]+:)?(?:P\.)?\(?([A-Z]{1,3})(\d{1,9})([A-Z]{1,3}|=)\)?")
_MUTATION = re.compile(r"(?:P\.)?\(?(?:[A-Z]{3}|[A-Z*])\d+(?:[A-Z]{3}|[A-Z*=_-])\)?\s*:")
_SITE_NAMES = ("site", "position", "pos")
_VARIANT_NAMES = ("hgvs_pro", "mutant", "variant")
_SCORE_NAMES = ("score", "DMS_score", "value")

Scores = dict[str, dict[str, float]]  # by site, then by residue


def protein_design(
    data: Any = None,
    sites: int | str | Iterable[int | str] | None = None,
    *,
    variant: str | None = None,
    value: str | None = None,
    wild_type: float | None = None,
    sigma: float | None = None,
    sense: str = "max",
    decimal: str | None = None,
    tab: Tabs = None,
) -> Instance:
    """Choose a residue for each site of a protein, to make the sum of their scores greatest.

    The model is additive: a residue's score does not depend on the other sites, and each site's
    share is observed separately. Without `data`, the scores of five sites are synthetic.

    Action: one residue at each site, labelled (site, residue).
    Feedback: the score of each chosen residue, with Gaussian noise.
    Reward: their sum.

    Args:
        data: a table of sites × residues, or of variants (p.Pro73Gln or P73Q) and scores.
        sites: the sites to design, as a list or as text such as "10-15,73"; all by default.
        variant: the column of variants, unless it is called hgvs_pro, mutant or variant.
        value: the column of scores, in a table of variants.
        wild_type: the original residue's score, at sites where a table of variants omits it.
        sigma: the noise of one measurement; by default, about a quarter of the average score.
        sense: "max", or "min" when a low score is good.
        decimal: "." or ",", for a file whose numbers could be read both ways.
        tab: a workbook's tab, a list of them, or "all", if several have the same columns.
    """
    expect = [*_SITE_NAMES, *_VARIANT_NAMES, *_SCORE_NAMES, *_RESIDUES, variant, value]
    data = _scan() if data is None else data
    table = read_table(data, expect, decimal=decimal, tab=tab, tab_column=False)
    variants = (
        table.one_of("the variant", _VARIANT_NAMES, "variant")
        if variant is None
        else table.column(variant)
    )
    if variants is not None:
        if table.header_row and _SUBSTITUTION.fullmatch(table.header[variants].upper()):
            table = table.without_header()
        scores = _from_variants(table, variants, value, wild_type)
    elif value is None and wild_type is None:
        scores = _from_wide(table)
    else:
        raise ValueError(
            f"value and wild_type apply to a table of variants, but {table.name} has no column "
            "'hgvs_pro', 'mutant' or 'variant'. Set variant to the column that holds them, "
            f"which is one of {', '.join(map(repr, table.header[:8]))} or a position such as "
            "'column 1'."
        )
    if not scores:
        raise ValueError(f"{table.name} scores no single substitution. Give at least one.")
    chosen = list(scores) if sites is None else _chosen_sites(sites, scores, table.name)
    arms = [(site, residue) for site in chosen for residue in sorted(scores[site])]
    means = np.array([scores[site][residue] for site, residue in arms])
    problem = Problem(
        Partition(np.repeat(np.arange(len(chosen)), [len(scores[site]) for site in chosen])),
        family=Gaussian(usual_sigma(means) if sigma is None else sigma),
        sense=sense,
        unit_labels=[
            (int(site) if re.fullmatch(r"[1-9]\d*|0", site) else site, r) for site, r in arms
        ],
    )
    return Instance(problem, means)


def _from_wide(table: Table) -> Scores:
    columns = [i for i, name in enumerate(table.header) if name.upper() in _RESIDUES]
    residues = [_RESIDUES[table.header[i].upper()] for i in columns]
    if not table.header_row and table.header == [str(i) for i in range(len(_LETTERS))]:
        columns, residues = list(range(len(_LETTERS))), list(_LETTERS)  # an array
    if len(columns) < 2 or len(set(residues)) < len(residues):
        raise ValueError(
            f"{table.name} has the columns {', '.join(map(repr, table.header[:8]))}. Give one "
            "column for each residue (A, C, D and so on), or set variant and value to the "
            "columns of variants and scores."
        )
    found = [column for name in _SITE_NAMES if (column := table.find(name)) is not None]
    found = found or [c for c in range(columns[0]) if not set(table.text(c)) <= set(_RESIDUES)]
    if len(found) > 1:  # only columns that never repeat, and that differ, leave a choice
        distinct = {tuple(table.text(c)): c for c in found if len(set(table.text(c))) == len(table)}
        found = [c for c in distinct.values() if not has_fractions(table, c)] or found[:1]
    if len(found) > 1:
        raise ValueError(
            f"In {table.name}, the sites could be the column {table.title(found[0])!r} or "
            f"{table.title(found[1])!r}. Head the right one 'site', and delete the other."
        )
    column = found[0] if found else None
    sites = table.index if column is None else table.labels(column)
    if sites is None:
        raise ValueError(f"{table.name} does not name its sites. Add a column 'site'.")
    sites = [site.removesuffix(".0") for site in sites]
    scores: Scores = {}
    for row, values in enumerate(table.matrix(columns, missing=True).tolist()):
        if sites[row] in scores:
            raise ValueError(f"{table.where(row)} repeats the site {sites[row]!r}. Keep one row.")
        pairs = zip(residues, values, strict=True)
        scores[sites[row]] = {residue: score for residue, score in pairs if not math.isnan(score)}
    return {site: measured for site, measured in scores.items() if measured}


def _from_variants(table: Table, column: int, value: str | None, wild_type: float | None) -> Scores:
    """The mean score of each single substitution; "=" stands for the original residue."""
    found = table.one_of("the score", _SCORE_NAMES, "value") if value is None else value
    values = table.numbers("score" if found is None else found, missing=True).tolist()
    measured: defaultdict[tuple[int, str], list[float]] = defaultdict(list)
    originals: dict[int, str] = {}
    left_out = []
    for row, (name, score) in enumerate(zip(table.text(column), values, strict=True)):
        match = _SUBSTITUTION.fullmatch(name.upper())
        # Before a colon stands the protein's accession, or in ProteinGym another mutation.
        is_single = match and not _MUTATION.fullmatch(match[1] or "")
        old, site, new = match.groups()[1:] if match and is_single else ("", "", "")
        new = old if new == "=" else new
        if old not in _RESIDUES or new not in _RESIDUES or math.isnan(score):
            left_out.append(row)
        elif originals.setdefault(int(site), _RESIDUES[old]) != _RESIDUES[old]:
            raise ValueError(
                f"{table.where(row)} is {name!r}, but earlier rows have {originals[int(site)]} "
                f"at site {site}. Give the variants of one protein."
            )
        else:
            measured[int(site), _RESIDUES[new]].append(score)
    if left_out and measured:
        warnings.warn(
            f"Left out {len(left_out):,} of {len(table):,} rows, which have no score or are not "
            f"single substitutions. The first is {table.where(left_out[0])}.",
            stacklevel=3,
        )
    if wild_type is not None:
        for original in originals.items():
            measured.setdefault(original, [real("wild_type", wild_type)])
    scores: Scores = {}
    for (number, residue), repeats in sorted(measured.items()):
        scores.setdefault(str(number), {})[residue] = math.fsum(repeats) / len(repeats)
    return scores


def _chosen_sites(sites: Any, scores: Scores, source: str) -> list[str]:
    if isinstance(sites, str | numbers.Number):
        sites = str(sites).split(",")
    if not isinstance(sites, Iterable):
        raise ValueError(f"sites is {sites!r:.60}. Give a list, or text such as '10-15,73'.")
    chosen: dict[str, None] = {}
    for item in sites:
        text = str(item).strip()
        span = None if text in scores else re.fullmatch(r"(\d+)\s*-\s*(\d+)", text)
        for site in map(str, range(int(span[1]), int(span[2]) + 1) or [text]) if span else [text]:
            if site not in scores:
                raise ValueError(f"{source} has no score at site {site!r}. {nearest(site, scores)}")
            chosen[site] = None
    if not chosen:
        raise ValueError("sites is empty. Give at least one site, or leave it out for all.")
    return list(chosen)


def _scan() -> dict[str, Any]:
    preferences = np.random.default_rng(0).dirichlet(np.full(len(_LETTERS), 0.5), size=5)
    return {"site": range(1, 6), **dict(zip(_LETTERS, preferences.T, strict=True))}
