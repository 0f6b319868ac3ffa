"""Why do two systems disagree on a pair? Each cause is the outcome of an experiment.

If they agree once the pins are taken out, the cause is a pin. If they agree under exact inference,
or a model scores the move above its own answer, it is inference. If they agree once they share
their weights, it is the weights. If they still differ, it is their structure.
"""

from collections.abc import Mapping
from typing import NamedTuple

from idmodels.evaluation.comparison.answers import Answer
from idmodels.evaluation.comparison.scorecard import TIE

OPEN = "…"  # instead of a cause, if no experiment has run
CAUSES = ("pin", "inference", "tie", "structure", "weights", OPEN)


class Experiments(NamedTuple):
    """The answers by name again, without pins and with shared weights; none, if no different.

    `unshared` names the systems that take no shared weights.
    """

    unpinned: Mapping[str, Answer]
    shared: Mapping[str, Answer]
    unshared: set[str]


class Finding(NamedTuple):
    """Why the system `joins` puts a pair together and the system `parts` does not."""

    joins: str
    parts: str
    cause: str
    experiment: str


def find_cause(
    two: tuple[Answer, Answer],
    pair: tuple[int, int],
    gains: Mapping[str, float],
    experiments: Experiments | None,
) -> tuple[str, str]:
    """Return the cause of a disagreement on `pair`, and the experiment that shows it.

    `gains` gives, for each model by name, what the move would add to its own answer's score.
    """

    def agree_in(answers: Mapping[str, Answer]) -> bool:
        return bool(answers) and len({answers[a.name].is_linked(*pair) for a in two}) == 1

    if experiments is None:
        return OPEN, "working out why"
    if agree_in(experiments.unpinned):
        return "pin", "without the pins they agree"
    models = [answer for answer in two if answer.name in gains]
    optima = [answer.exact.partition.together(*pair) for answer in models if answer.exact]
    is_exact_dispute = len(set(optima)) == 2
    for answer in models:
        if gains[answer.name] > TIE and not is_exact_dispute:
            engine = answer.posterior.variant
            return (
                "inference",
                f"{answer.name} itself scores the move higher, and {engine} missed it",
            )
    for answer in models:
        if abs(gains[answer.name]) <= TIE:
            return "tie", f"{answer.name} scores both versions the same"
    if len(optima) == 2 and not is_exact_dispute:
        return "inference", "under exact inference they agree"
    if agree_in(experiments.shared):
        return "weights", "with shared weights they agree"
    return "structure", _describe_structure(two, experiments)


def _describe_structure(two: tuple[Answer, Answer], experiments: Experiments) -> str:
    if unshared := [answer.name for answer in two if answer.name in experiments.unshared]:
        phrases = [f"{unshared[0]} decides by a rule of its own, with its own weights"]
    elif experiments.shared:
        phrases = ["with shared weights they still differ"]
    else:
        phrases = ["their weights are already shared"]
    phrases += [f"{answer.name} has no transitivity" for answer in two if not answer.transitive]
    return ", and ".join(phrases)
