"""Learn a route across Europe, a backbone for Poland and an assignment of jobs, with one agent."""

import gymnasium

import combgym  # noqa: F401
from agents import CTS

environments = {
    "route": gymnasium.make("Routing-v0", graph="Geant2012", source="PT", target="FI"),
    "tree": gymnasium.make("SpanningTree-v0", graph="sndlib/polska", sense="min"),
    "matching": gymnasium.make("Matching-v0"),
}
for name, env in environments.items():
    agent = CTS(env, seed=0)
    env.reset(seed=0)
    for _ in range(300):
        observation, *_ = env.step(agent.act())
        agent.observe(observation)
    instance, answer = env.unwrapped.instance, agent.recommend()
    found, best = abs(instance.value(answer)), abs(instance.best.value)
    print(f"The {name} totals {found:,.2f}, and the best one {best:,.2f}:")
    print("  ", ", ".join(f"{u}–{v}" for u, v in instance.problem.names(answer)))
