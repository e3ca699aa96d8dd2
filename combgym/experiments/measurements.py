"""The runs of an experiment as tables, with their statistics. Nothing here draws."""

import collections
import dataclasses
import functools
from typing import Any

import numpy as np
import pandas as pd

from combgym.checks import one_of, real
from combgym.experiments import summaries
from combgym.experiments.records import Experiment, Failure, Run
from combgym.experiments.setups import Setup
from combgym.experiments.storage import Outcomes

_METRICS = {"simulate": "regret", "identify": "rounds", "budget": "shortfall"}


class Measurements:
    """All of `combgym.Results` but its figures and its report, which are made from this."""

    def __init__(
        self, experiment: Experiment, outcomes: Outcomes, setup: Setup | None = None
    ) -> None:
        self._setup = setup
        self.problem = None if setup is None else setup.env.get_wrapper_attr("problem")
        keys = [(agent, seed) for agent in experiment.agents for seed in experiment.seeds]
        ended = [outcomes[key] for key in keys if key in outcomes]
        self.experiment, self.notes = experiment, list(experiment.notes)
        self.runs = [run for run in ended if isinstance(run, Run)]
        rows = [{"agent": run.agent, "seed": run.seed} | run.final for run in self.runs]
        self.final = pd.DataFrame(rows, columns=None if rows else ["agent", "seed", self.metric])
        failed = [vars(failure) for failure in ended if isinstance(failure, Failure)]
        self.failures = pd.DataFrame(failed, columns=[f.name for f in dataclasses.fields(Failure)])
        self.plays = {
            agent: np.array([run.plays for run in self.runs if run.agent == agent])
            for agent in dict.fromkeys(run.agent for run in self.runs)
        }
        for agent, runs in self.failures.groupby("agent", sort=False):
            self.notes.append(
                f"{agent} failed in {len(runs):,} of {len(experiment.seeds):,} runs, which its "
                f"figures leave out. Seed {runs.seed.iloc[0]} raised {runs.error.iloc[0]}"
            )
        if cut := [run for run in self.runs if not run.final.get("stopped", True)]:
            wrong = sum(not run.final["correct"] for run in cut)
            self.notes.append(
                f"{len(cut):,} of {len(self.runs):,} runs had not stopped after "
                f"{experiment.arguments['max_rounds']:,} rounds, and name no confident answer. "
                f"In {wrong:,} of those, the best guess at the budget was wrong. "
                "Raise max_rounds; or, if answers may tie, give an epsilon."
            )
        if experiment.kind == "budget" and self.runs:
            self.notes += _budget_notes(self.final, **experiment.arguments)
        if lack := self._lack_of_reward():
            self.notes.append(lack)
        if _has_mixed_code(self.runs):
            self.notes.append(
                "These runs were resumed with --trust-code, and were not all played by the same "
                "code. They are comparable only if the change left the results alone."
            )
        if len(ended) < len(keys):
            self.notes.append(
                f"Only {len(ended):,} of {len(keys):,} runs have ended. Repeat the command to "
                "play the rest."
            )

    @property
    def metric(self) -> str:
        """The column of `final` by which agents are compared: regret, rounds or shortfall."""
        return _METRICS[self.experiment.kind]

    @property
    def regret_against(self) -> str:
        """What regret is measured against, such as "the best fixed action in hindsight"."""
        return self.experiment.regret_against

    @property
    def references(self) -> dict[str, Any]:
        """What theory says: the `best` and `greedy` values, or each agent's `lower_bounds`.

        They are those of the instance that the environment held when the experiment was set up.
        """
        if self._setup is not None and not self.experiment.references:
            self.experiment.references = self._setup.references()
        return self.experiment.references

    @property
    def rounds(self) -> pd.Series:
        """How many rounds each row of `final` played."""
        played = self.final.get("rounds", self.experiment.arguments.get("rounds"))
        return pd.Series(played, self.final.index)

    @functools.cached_property
    def curves(self) -> pd.DataFrame:
        frames = [
            pd.DataFrame({"agent": run.agent, "seed": run.seed} | run.curves)
            for run in self.runs
            if run.curves
        ]
        return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()

    def summary(self, metric: str | None = None, level: float = 0.95) -> pd.DataFrame:
        """A row for each agent: the `mean` with its t interval `low` to `high`, and quantiles.

        `metric` is a column of `final`, such as "reward", or "microseconds" for a round's time.
        For "rounds", `censored` counts the runs that hit their budget. If any did, the mean is
        unknown (NaN) and `mean_at_least` bounds it; so is any quantile that depends on them.
        `errors` counts runs that stopped on a wrong answer, and `error_low` to `error_high`
        bounds their rate. `wrong_at_budget` counts censored runs whose last guess was wrong.
        `accuracy`, from `accuracy_low` to `accuracy_high`, is the share of all runs that ended
        on a right answer, stopped or not. It comes with "shortfall" too.
        """
        return summaries.summarize(*final_and_metric(self, metric), _level(level))

    def by_budget(self, level: float = 0.95) -> pd.DataFrame:
        """For `identify` with a budget, a row for each agent and each checkpoint `budget`.

        `accuracy` is the share of right answers, with a Clopper-Pearson interval. `shortfall` is
        their mean distance from the best total, with a t interval. The ends are in columns such
        as `accuracy_low` and `shortfall_high`.
        """
        if self.experiment.kind != "budget":
            raise ValueError("These runs had no budget of measurements. Use identify(budget=...).")
        return summaries.by_budget(self.curves, _level(level)) if self.runs else pd.DataFrame()

    def differences(
        self, metric: str | None = None, baseline: str | None = None, level: float = 0.95
    ) -> pd.DataFrame:
        """The mean of `agent` minus `baseline` over shared seeds, with a bootstrap interval.

        By default every pair is compared. Fewer than five seeds give no interval, and censored
        runs no difference (NaN).
        """
        if baseline is not None:
            one_of("agent", baseline, self.plays)
        return summaries.paired_differences(
            *final_and_metric(self, metric), baseline, _level(level)
        )

    def recommendations(self) -> pd.DataFrame:
        """Each agent's final answers as tuples of labels, with their `runs`, commonest first."""
        layout, rows = self.experiment.layout, []
        # An answer is over the arms, and a regret agent's action over the units.
        kinds = {"simulate": [layout.unit_labels], "identify": [layout.arm_labels]}
        lists = kinds.get(self.experiment.kind, [layout.unit_labels, layout.arm_labels])
        labels: dict[Any, Any] = {(len(each),): each for each in lists}
        for agent in self.plays:
            votes = collections.Counter(
                tuple(
                    labels[run.recommendation.shape][i] for i in np.flatnonzero(run.recommendation)
                )
                for run in self.runs
                if run.agent == agent and run.final.get("stopped", True)
                if run.recommendation is not None and run.recommendation.shape in labels
            )
            rows += [(agent, answer, runs) for answer, runs in votes.most_common()]
        return pd.DataFrame(rows, columns=["agent", "answer", "runs"])

    @property
    def has_reward(self) -> bool:
        """Whether every run has the metric "reward", which combgym 0.1 did not record."""
        return bool(self.runs) and all("reward" in run.final for run in self.runs)

    def _lack_of_reward(self) -> str | None:
        if self.experiment.kind != "simulate" or self.has_reward or not self.runs:
            return None
        old = sum("reward" not in run.final for run in self.runs)
        return (
            f"{old:,} of {len(self.runs):,} runs were stored by a version that did not record the "
            "realised reward, so there are no figures for it. For those, run again in a new folder."
        )

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.experiment.title}, {len(self.runs):,} runs>"


def final_and_metric(results: Measurements, metric: str | None) -> tuple[pd.DataFrame, str]:
    """`final` with a column for the time of a round, and the column that `metric` asks for."""
    if metric == "reward" and (lack := results._lack_of_reward()):
        raise ValueError(lack)
    seconds = results.final.get("seconds", 0.0)
    final = results.final.assign(microseconds=1e6 * seconds / results.rounds.clip(lower=1))
    return final, one_of(
        "metric", metric or results.metric, final.columns[2:].difference(["question"], sort=False)
    )


def _budget_notes(final: pd.DataFrame, budget: int, max_rounds: int, **_: Any) -> list[str]:
    notes = []
    if final.question.nunique() > 1:
        asked = final.drop_duplicates(["agent", "question"]).itertuples()
        notes.append(
            "The agents answered different questions, so their figures do not compare "
            f"({'; '.join(f'{row.agent}: {row.question}' for row in asked)}). Give them the same "
            "`answers` and `epsilon`. A regret agent always names the best action."
        )
    if cut := int(((final.rounds == max_rounds) & (final.measurements < budget)).sum()):
        notes.append(
            f"{cut:,} of {len(final):,} runs reached {max_rounds:,} rounds with budget to spare, "
            "and their last answer stands for the rest of it. Raise max_rounds."
        )
    return notes


def _has_mixed_code(runs: list[Run]) -> bool:
    shared = {(run.stamp.get("source"), run.stamp.get("environment")) for run in runs}
    own = {(run.agent, run.stamp.get("agent")) for run in runs}
    return len(shared) > 1 or len(own) > len({run.agent for run in runs})


def _level(level: Any) -> float:
    return real("level", level, 0, 1, "()")
