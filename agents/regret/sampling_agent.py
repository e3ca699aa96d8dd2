"""What stands behind CTS: the posterior and the sampler that its options ask for."""

from typing import Any, ClassVar

from agents.options import inherit_options
from agents.regret.base import RegretAgent
from agents.regret.sampling.covariance import check_can_add_arms, make_covariance
from agents.regret.sampling.first_look import FirstLook
from agents.regret.sampling.joint import JointPosterior, check_joint_options
from agents.regret.sampling.lazy import LazySampler, is_lazy
from agents.regret.sampling.learned import with_learned_prior
from agents.regret.sampling.posteriors import Posterior, make_posterior, posterior_name
from combgym.checks import one_of
from combgym.compiled import kernel
from combgym.compiled.cache import is_ours
from combgym.compiled.part import Names
from combgym.oracles import Oracle


class SamplingAgent(RegretAgent):
    """An agent whose `sampler` draws the means, and whose `solver` finds the action for a draw.

    Usually they are the posterior and the oracle themselves. Under a flat prior the solver first
    looks at the unseen arms. A lazy sampler is both, since it draws only what the oracle needs.
    """

    posterior: Posterior
    sampler: Posterior | LazySampler
    solver: Oracle | FirstLook | LazySampler

    state_fields: ClassVar[Names] = ("sampler",)
    restarted_fields: ClassVar[Names] = tuple(f"sampler.{key}" for key in LazySampler.SCHEDULE)

    @inherit_options(RegretAgent)
    def __init__(
        self,
        env_or_problem: Any,
        *,
        posterior: str | None = None,
        sigma: Any = None,
        sampler: str | None = None,
        prior: str = "flat",
        covariance: Any = None,
        **options: Any,
    ) -> None:
        super().__init__(env_or_problem, **options)
        if covariance is None:
            self.posterior = self._independent_posterior(posterior, sigma, prior)
        else:
            check_joint_options(posterior, sigma, sampler, prior)
            matrix, self.noise_model = make_covariance(self.problem, self.statistics, covariance)
            self.posterior = JointPosterior(self.statistics, self.rng, self.noise_model, matrix)
            sampler = "plain"
        self.oracle.may_tie = False
        solver = FirstLook(self.statistics, self.oracle) if self.posterior.is_flat else self.oracle
        if lazy := is_lazy(sampler, self.posterior, self.oracle):
            self.sampler = self.solver = LazySampler(self.posterior, solver, self.selectable)
        else:
            self.sampler, self.solver = self.posterior, solver
        self.resolve_options(sampler="lazy" if lazy else "plain", posterior=self.posterior.name)

    def _independent_posterior(self, name: str | None, sigma: Any, prior: str) -> Posterior:
        if (name := posterior_name(self.problem, name)) == "gaussian":
            self.use_noise(sigma, share_of_range=1.0)
        elif sigma is not None:
            raise ValueError(f"A {name} posterior has no sigma. Set posterior='gaussian' too.")
        flat = make_posterior(self.problem, self.statistics, self.rng, name, self.noise_model)
        is_flat = one_of("prior", prior, ("flat", "learned")) == "flat"
        return flat if is_flat else with_learned_prior(flat)

    @kernel
    def mark_pending(self, unit: int, change: float) -> None:
        # Only the first look reads these counts, and to fade them takes a pass over the arms.
        if self.posterior.is_flat:
            for arm in self.statistics.units.of(unit):
                if self.statistics.counts[arm] == 0:
                    self.statistics.mark_pending(unit, change)
                    break

    def reads_selectable(self) -> bool:
        is_built_in = is_ours(type(self).choose)  # a user's might ask the oracle itself
        return is_built_in and isinstance(self.solver, LazySampler) and self.solver.can_fill_set()

    def before_add_arms(self, options: dict[str, Any]) -> None:
        check_can_add_arms(options.get("covariance"))

    def after_add_arms(self) -> None:
        if isinstance(self.sampler, LazySampler):
            self.sampler.gather_unseen()
