"""Gradient ascent: in batches when the gradient is exact, by single examples when it is noisy."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from idmodels._progress import create_progress_bar
from idmodels.graph.variables import Floats
from idmodels.inference import ConvergenceWarning

Objective = Callable[[Floats], tuple[float, Floats]]  # from weights to a value and its gradient
GradientEstimator = Callable[[int, Floats, int], Floats]  # takes an example's index, weights, seed

MIN_STOCHASTIC_EXAMPLES = 30  # from this many, AdaGrad converges sooner than L-BFGS


@dataclass(frozen=True)
class Optimizer:
    """Maximizes a sum of one objective for each example, less a Gaussian prior's penalty.

    Attributes
    ----------
    center, precision
        The penalty is ``precision / 2 * (theta - center) ** 2``.
    epochs, seed
        The number of passes of a stochastic method, and the seed of their order.
    floor, mask
        The lower bound of each weight, and 0 for each weight that stays fixed.
    rate
        AdaGrad's learning rate.
    """

    center: Floats
    precision: Floats | float
    epochs: int = 15
    seed: int = 0
    floor: Floats | float = -np.inf
    mask: Floats | float = 1.0
    rate: Floats | float = 0.3

    def maximize(self, objectives: Sequence[Objective], start: Floats) -> Floats:
        """Return the best weights, by L-BFGS or, for many `objectives`, by AdaGrad."""
        if len(objectives) < MIN_STOCHASTIC_EXAMPLES:
            return self.run_lbfgs(objectives, start)
        return self.run_adagrad(lambda k, theta, _: objectives[k](theta)[1], len(objectives), start)

    def run_lbfgs(self, objectives: Sequence[Objective], start: Floats) -> Floats:
        """Return the best weights by L-BFGS from `start`. Warn if it does not converge."""
        from scipy.optimize import Bounds, minimize

        def compute_loss(theta: Floats) -> tuple[float, Floats]:
            values, gradients = zip(*(objective(theta) for objective in objectives), strict=True)
            penalty_gradient = self.precision * (theta - self.center)
            penalty = float(penalty_gradient @ (theta - self.center)) / 2
            return penalty - sum(values), (penalty_gradient - sum(gradients)) * self.mask

        with create_progress_bar(description="learning") as bar:
            result = minimize(
                compute_loss,
                start,
                jac=True,
                method="L-BFGS-B",
                bounds=Bounds(self.floor, np.inf) if np.isfinite(self.floor).any() else None,
                options={"maxiter": 300, "ftol": 1e-7},
                callback=lambda _: bar.update(),
            )
        max_gradient = np.abs(np.where(result.x > self.floor, result.jac, 0)).max(initial=0)
        if not np.isfinite([result.fun, max_gradient]).all():
            raise ValueError(f"learning failed, as the objective is not finite: {result.message}")
        if not result.success and max_gradient > 1e-3 * max(1.0, abs(result.fun)):
            message = f"L-BFGS did not converge: {result.message}"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return result.x

    def run_perceptron(self, estimate_gradient: GradientEstimator, example_count: int) -> Floats:
        """The paper's voted perceptron: decreasing steps, and the mean of all weights visited.

        A gradient is clipped to length 1, so that a long document does not dominate the rest.
        """
        theta, total = self.center.copy(), np.zeros(len(self.center))
        for step, index in enumerate(self._shuffle_examples(example_count)):
            gradient = estimate_gradient(index, theta, self.seed + step) * self.mask
            theta += (
                gradient / max(1.0, float(np.linalg.norm(gradient))) / (1 + step / example_count)
            )
            np.maximum(theta, self.floor, out=theta)
            total += theta - self.center
        return self.center + total / (example_count * self.epochs)

    def run_adagrad(
        self, estimate_gradient: GradientEstimator, example_count: int, start: Floats
    ) -> Floats:
        """Stochastic ascent with a step size for each weight, averaged over the second half."""
        theta, squares, total = start.copy(), np.ones(len(start)), np.zeros(len(start))
        step_count = example_count * self.epochs
        for step, index in enumerate(self._shuffle_examples(example_count)):
            penalty_gradient = self.precision / example_count * (theta - self.center)
            gradient = estimate_gradient(index, theta, self.seed + step) - penalty_gradient
            squares += gradient**2
            theta += self.mask * self.rate * gradient / np.sqrt(squares)
            np.maximum(theta, self.floor, out=theta)
            total += (theta - start) * (step >= step_count // 2)
        return start + total / (step_count - step_count // 2)

    def _shuffle_examples(self, example_count: int) -> Iterable[int]:
        rng = np.random.default_rng(self.seed)
        order = np.concatenate([rng.permutation(example_count) for _ in range(self.epochs)])
        return create_progress_bar(order.tolist(), description="learning")
