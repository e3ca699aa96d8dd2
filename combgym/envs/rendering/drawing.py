"""A round as text or as a picture. Neither shows the true means."""

from typing import TYPE_CHECKING

import numpy as np

from combgym.problem import Problem
from combgym.text import label_text, list_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_SHOWN = 30


def as_text(problem: Problem, observation: dict[str, np.ndarray]) -> str:
    """The units played and the outcomes seen."""
    outcomes = (
        f"{label_text(problem.arm_labels[arm])} = {observation['outcomes'][arm]:.4g}"
        for arm in np.flatnonzero(observation["observed"])
    )
    played = list_text(problem.names(observation["played"]))
    return f"played: {played or 'nothing'}\nobserved: {list_text(outcomes) or 'nothing'}\n"


def as_image(problem: Problem, observation: dict[str, np.ndarray]) -> np.ndarray:
    """The units played, as rows of RGB pixels."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    canvas = FigureCanvasAgg(Figure(figsize=(6.4, 4.8), dpi=100, layout="constrained"))
    draw_units(problem, observation["played"], canvas.figure.add_subplot())
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[..., :3].copy()


def draw_units(problem: Problem, shares: np.ndarray, axes: "Axes") -> None:
    """Show a number from 0 to 1 for each unit, such as its share of the plays.

    Paths, trees, matchings, lists, influence and small coverage problems are drawn as graphs,
    and the rest as bars.
    """
    from combgym.envs.rendering.diagrams import diagram_of
    from combgym.envs.rendering.graph_drawing import draw_columns, draw_network

    shares = np.asarray(problem.by_unit("shares", shares), np.float64)
    diagram = diagram_of(problem)
    if diagram is not None:
        (draw_columns if diagram.points is None else draw_network)(diagram, shares, axes)
        return
    shown = np.sort(np.argsort(-shares, kind="stable")[:_MOST_SHOWN])
    labels = [label_text(problem.unit_labels[unit])[:40] for unit in shown]
    axes.barh(range(len(shown)), shares[shown])
    axes.set_yticks(range(len(shown)), labels, parse_math=False)
    axes.set(xlim=(0, 1), ylim=(len(shown) - 0.5, -0.5))
    if len(shown) < len(shares):
        axes.set_ylabel(f"the top {len(shown)} of {len(shares):,}")
