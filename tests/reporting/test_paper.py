"""Figures for a paper: one column wide, legible in grey, and with mathematics only on request."""

import gymnasium
import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread

import combgym
from agents import Random
from combgym.cli import main
from combgym.reporting import style
from tests.reporting.test_report import texts_of_figures

SHORT = ["cts", "cucb", "random", "escb", "ftpl", "mine"]
LONG = ["cts", "cts:posterior=gaussian,sigma=0.25,prior=learned,oracle=greedy", "W" * 30]


def play(names, **options):
    env = gymnasium.make("TopK-v0", means=[0.8, 0.2], k=1)
    return combgym.simulate(env, dict.fromkeys(names, Random), rounds=20, seeds=2, **options)


def test_no_two_series_differ_by_colour_alone():
    axes = Figure().add_subplot()
    for place in range(40):
        style.draw_band(axes, [0, 1], np.zeros((3, 2)), str(place), place)
    dashes = [style.line_style(place)["linestyle"] for place in range(40)]
    assert len(set(dashes[:6])) == 6
    assert len(set(zip(dashes, (line.get_marker() for line in axes.lines), strict=True))) == 40


@pytest.mark.parametrize(
    ("names", "width", "rows"), [(SHORT, style.PAGE, 1), (SHORT, 4.2, 2), (LONG, style.COLUMN, 3)]
)
def test_a_legend_fits_the_width_and_covers_neither_curves_nor_title(names, width, rows):
    figure = Figure((width, 3), layout="constrained")
    axes = play(names).plot.regret(axes=figure.add_subplot())
    title = axes.set_title("Set afterwards")
    figure.draw_without_rendering()
    box, texts = axes.get_legend().get_window_extent(), axes.get_legend().get_texts()
    assert box.y0 >= title.get_window_extent().y1 > axes.bbox.y1
    assert min(box.x0, figure.bbox.x1 - box.x1, figure.bbox.y1 - box.y1) >= 0
    assert axes.bbox.width > 0.75 * figure.bbox.width
    assert [text.get_text().replace("\n", "") for text in texts] == names
    assert len({round(text.get_window_extent().y1 / 8) for text in texts}) == rows


def test_a_report_at_a_columns_width_with_mathematics(tmp_path):
    play([r"$\epsilon$-greedy", r"\$5"], out=tmp_path)
    with pytest.raises(SystemExit, match="0"):
        main(["report", str(tmp_path), "--math", "--column"])
    widths = [imread(path).shape[1] for path in tmp_path.glob("*.png")]
    assert set(widths) == {style.COLUMN * style.SETTINGS["savefig.dpi"]}
    assert len(widths) == 5
    for texts in texts_of_figures(tmp_path):
        assert "$5" in texts
        assert not any("epsilon" in text for text in texts)


@pytest.mark.parametrize(
    ("label", "reason"), [("$x_$", ""), (r"$\foo$", "Unknown symbol"), ("$x", "not closed")]
)
def test_bad_mathematics_is_refused_by_name_before_anything_is_written(label, reason, tmp_path):
    results = play([label])
    with pytest.raises(ValueError, match=f"not mathematics.*{reason}.*--math") as caught:
        results.report(tmp_path, math=True)
    assert label in str(caught.value)
    assert not list(tmp_path.iterdir())
    for method in ("regret", "reward", "distribution", "plays", "time"):
        with pytest.raises(ValueError, match="not mathematics"):
            getattr(results.plot, method)(axes=Figure().add_subplot(), math=True)
