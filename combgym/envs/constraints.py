"""Feasible sets that must hold some units and must leave out others."""

import numpy as np

from combgym.indices import mask_of
from combgym.structures import Path, Structure
from combgym.structures.milp import milp

_SEARCH_SECONDS = 30


def constrained_best(
    structure: Structure, scores: np.ndarray, required: np.ndarray, forbidden: np.ndarray
) -> np.ndarray:
    """A high-scoring 0/1 action with every `required` unit and no `forbidden` one."""
    decisive = np.abs(scores).sum() + 1  # more than the other units can make up
    scores = np.where(required, decisive, np.where(forbidden, -decisive, scores))
    if not structure.any_sign:
        scores = np.minimum(scores, 0)
    action = mask_of(structure.solve(scores), structure.n)
    fits = not action[forbidden].any()
    if fits and not action[required].all():
        fits = False
        # An oracle that takes only costs can avoid a unit, but cannot be drawn to one.
        if isinstance(structure, Path) and not structure.any_sign:
            route = _route_through(structure, 0.1 - scores, required, forbidden)
            action, fits = mask_of(np.array(route, np.int64), structure.n), bool(route)
        elif not structure.any_sign:
            for row in structure.enumerate():
                action = mask_of(row[row >= 0], structure.n)
                if fits := action[required].all() and not action[forbidden].any():
                    break
    if not fits:
        raise ValueError(
            f"No action of {structure!r} holds the units {np.flatnonzero(required).tolist()!s:.80} "
            f"and leaves out {np.flatnonzero(forbidden).tolist()!s:.80}. Leave more units free, "
            "with a 2 in a mask or a probability between 0 and 1."
        )
    return action


def _route_through(
    path: Path, costs: np.ndarray, required: np.ndarray, forbidden: np.ndarray
) -> list[int]:
    """The edges of a cheap route through the required ones; empty if there is none.

    With cycles that is NP-hard, so it is an integer program. Each arc has a 0/1 variable, `used`.
    Those alone could put a required edge on a loop apart from the route, so the source must also
    send a unit of `flow` to each required edge, along used arcs only.
    """
    from scipy import sparse

    arcs, needed = path.arcs, int(required.sum())
    size, nodes = len(arcs.units), len(path.graph.nodes)

    def incidence(rows: np.ndarray, height: int) -> sparse.csr_array:
        return sparse.csr_array((np.ones(size), (rows, np.arange(size))), (height, size))

    entering, identity = incidence(arcs.heads, nodes), sparse.eye_array(size)
    net = entering - incidence(arcs.tails, nodes)
    delivered = entering @ sparse.diags_array(required[arcs.units].astype(float))
    source, target = (1.0 * (np.arange(nodes) == end) for end in (arcs.source, arcs.target))
    crossings = incidence(arcs.units, path.n)
    rows = [  # the coefficients of `used` and of `flow`, and the bounds of their sum
        (net, 0 * net, target - source, target - source),
        (entering, 0 * net, 0, 1 - source),
        (crossings, 0 * crossings, 1.0 * required, 1.0 - forbidden),
        (-delivered, net, -needed * source, -needed * source),
        (-needed * identity, identity, -np.inf, 0),
    ]
    found = milp(
        np.append(costs[arcs.units], np.zeros(size)),
        integrality=np.repeat([1, 0], size),
        constraints=[(sparse.hstack([used, flow]), low, high) for used, flow, low, high in rows],
        options={"time_limit": _SEARCH_SECONDS, "mip_rel_gap": 1},  # any route will do
    )
    if found.status == 2:  # proved infeasible
        return []
    if found.x is None:
        raise ValueError(
            f"{_SEARCH_SECONDS} seconds did not settle whether a route of {path!r} can cross all "
            f"{needed:,} required edges. Require fewer."
        )
    onward = {arcs.tails[arc]: arc for arc in np.flatnonzero(found.x[:size] > 0.5)}
    route, node = [], arcs.source
    while node != arcs.target:
        route.append(int(arcs.units[onward[node]]))
        node = arcs.heads[onward[node]]
    return route
