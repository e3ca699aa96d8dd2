"""Slate-v0: the click model, and users from a table of ratings."""

import gymnasium
import numpy as np
import pandas as pd
import pytest

from combgym.envs.builders.ratings import held_out_users
from combgym.io.bipartite import pairs_of_table

COLUMNS = {"unit": "film", "target": "user", "value": "stars"}
FILMS = ["f0", "f1", "f2"]


@pytest.fixture
def ratings():
    stars = np.random.default_rng(0).integers(0, 6, (24, 10))
    stars[:, 9] = 5  # so that every user has a rating, and the largest is 5
    rows = [(f"u{user}", f"f{film}", stars[user, film]) for user, film in np.argwhere(stars)]
    return pd.DataFrame(rows, columns=["user", "film", "stars"])


def users_of(ratings, items=FILMS, scale="max"):
    pairs = pairs_of_table(ratings, *COLUMNS.values(), None, None)
    return held_out_users(pairs, items, 2, 0.5, 0, scale, None)


@pytest.mark.parametrize("known", [True, False])
def test_a_click_has_the_chance_attraction_times_effect(known):
    attractions = {"x": 0.2, "y": 0.8, "z": 0.4}
    env = gymnasium.make(
        "Slate-v0", k=2, attractions=attractions, position_effects=[0.5, 1], known=known
    )
    instance, slates = env.unwrapped.instance, env.unwrapped.problem.structure
    assert instance.means == pytest.approx([0.1, 0.4, 0.2, 0.2, 0.8, 0.4])
    assert slates.names(instance.best.action) == ["z", "y"]
    assert slates.definition()["position_effects"] == ([0.5, 1] if known else None)
    assert "context" not in env.reset(seed=0)[0]


def test_each_round_shows_a_user_and_takes_that_users_ratings(ratings):
    env = gymnasium.make("Slate-v0", data=ratings, k=2, items=FILMS, n_features=2, **COLUMNS)
    users, source = users_of(ratings), env.unwrapped.instance.source
    stars = ratings.pivot(index="user", columns="film", values="stars").fillna(0)
    source, rng, seen = source.for_episode(env.unwrapped.problem), np.random.default_rng(0), set()
    for t in range(1, 200):
        source.begin_round(t, rng)
        user = users.names[np.abs(users.features - source.context).sum(axis=1).argmin()]
        assert source.means == pytest.approx(np.kron([1, 0.5], stars.loc[user, FILMS] / 5))
        seen.add(user)
    assert seen == set(users.names)
    assert len(seen) == 12
    assert env.reset(seed=0)[0] in env.observation_space


def test_features_match_a_dense_svd_of_the_other_users(ratings):
    users = users_of(ratings)
    rest = ratings.pivot(index="user", columns="film", values="stars").fillna(0).drop(columns=FILMS)
    rest = rest.div(np.linalg.norm(rest, axis=1), axis=0)
    others = rest.drop(index=users.names).to_numpy()
    vectors = np.linalg.svd(others)[2][:2].T
    places = others @ vectors
    wanted = (rest.loc[users.names].to_numpy() @ vectors - places.mean(0)) / places.std(0)
    assert users.features * np.sign(users.features[0] * wanted[0]) == pytest.approx(wanted)


@pytest.mark.parametrize("scale", ["max", "unit"])
def test_no_candidate_and_no_other_played_user_enters_a_feature(ratings, scale):
    before = users_of(ratings, scale=scale)
    is_changed = ratings.film.isin(FILMS) | (ratings.user == before.names[0])
    after = users_of(ratings.assign(stars=ratings.stars.mask(is_changed, 1)), scale=scale)
    assert after.features[1:] == pytest.approx(before.features[1:])
    assert after.features[0] != pytest.approx(before.features[0])


def test_the_other_users_choose_the_candidates_in_any_order_of_rows(ratings):
    users, shuffled = users_of(ratings, 4), users_of(ratings.sample(frac=1, random_state=0), 4)
    raters = ratings[~ratings.user.isin(users.names)].film.value_counts()
    assert raters[users.items].tolist() == raters.tolist()[:4]
    assert (shuffled.items, shuffled.names) == (users.items, users.names)
    assert shuffled.features == pytest.approx(users.features)


@pytest.mark.parametrize("redraw", ["uniform", "shuffle"])
def test_redrawn_means_keep_the_position_effects(redraw):
    env = gymnasium.make("Slate-v0", redraw=redraw)
    grids = []
    for seed in (0, 1):
        env.reset(seed=seed)
        grids.append(env.unwrapped.instance.means.reshape(3, -1))
        assert grids[-1] == pytest.approx(np.outer([1, 1 / 2, 1 / 3], grids[-1][0]))
    assert not np.array_equal(*grids)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"attractions": [0.5, 1.5, 0.1]}, r"attractions\[1\] is 1.5"),
        ({"position_effects": [1, 0.5], "k": 3}, "3 numbers"),
        ({"held_out": 0.2}, "held_out needs a table"),
        ({"layout": "rows"}, "layout needs a table"),
        ({"k": 11}, "k is 11"),
        ({"known": "no"}, "True or False"),
        ({"items": 5}, "needs a table of ratings as data"),
    ],
)
def test_bad_options_are_refused_in_words(options, words):
    with pytest.raises(ValueError, match=words):
        gymnasium.make("Slate-v0", **options)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"items": 11}, "items is 11"),
        ({"items": ["f0", "f1", "g2"]}, "no item named 'g2'"),
        ({"items": ["f0", "f1", "f1"]}, "'f1' 2 times"),
        ({"items": []}, "items is empty"),
        ({"items": 8}, "Lower n_features"),
        ({"items": 3, "held_out": 1}, "held_out is 1"),
        ({"items": 3, "scale": None}, "probability above 1"),
        ({"attractions": [0.5]}, "Give one"),
    ],
)
def test_bad_options_for_ratings_are_refused_in_words(ratings, options, words):
    with pytest.raises(ValueError, match=words):
        gymnasium.make("Slate-v0", data=ratings, **COLUMNS, **options)


def test_there_is_a_position_for_each_effect():
    assert gymnasium.make("Slate-v0", position_effects=[1, 0.5]).unwrapped.problem.structure.k == 2
