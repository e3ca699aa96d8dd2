"""Design three sites of a protein, among 8,000 sequences, from a table of sites × residues."""

import gymnasium
import numpy as np
import pandas as pd

import combgym
from agents import CTS, Random

scores = np.random.default_rng(0).normal(size=(10, 20))
scan = pd.DataFrame(scores, index=range(40, 50), columns=list("ACDEFGHIKLMNPQRSTVWY"))

env = gymnasium.make("ProteinDesign-v0", data=scan, sites=[41, 44, 48], sigma=0.5)
problem, instance = env.unwrapped.problem, env.unwrapped.instance

results = combgym.simulate(env, {"CTS": CTS, "random": Random}, rounds=500, seeds=1)
print("Fitness lost in 500 designs:")
print(results.final.groupby("agent").regret.mean().round().to_string())
print("The best design:", problem.names(instance.best.action))
