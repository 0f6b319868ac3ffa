"""One disagreement for each move on which the systems differ, with its causes and its scores."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product

from idmodels.evaluation.comparison.answers import Answer
from idmodels.evaluation.comparison.causes import (
    CAUSES,
    OPEN,
    Experiments,
    Finding,
    find_cause,
)
from idmodels.evaluation.comparison.moves import Move, compute_move_gains, find_moves
from idmodels.evaluation.comparison.scorecard import Scorecard

MAX_PAIR_CANDIDATES = 12  # mentions of each block from which a disagreement's pair is chosen


@dataclass(eq=False)
class Disagreement:
    """One move: some systems put `moved_mentions` with certain others, and the rest do not.

    Attributes
    ----------
    i, j
        A pair that shows it. One of the two is among `moved_mentions`.
    findings
        For each system that joins the pair and each that parts it, the cause of their difference.
        The most specific is first, and gives `joins`, `parts`, `cause` and `finding`.

    Examples
    --------
    >>> import idmodels as idm
    >>> idm.compare(idm.puzzle("bonus")).disagreements[0].cause
    'structure'
    """

    i: int
    j: int
    move: Move
    findings: list[Finding]
    answers: Mapping[str, Answer] = field(repr=False)
    _cards: dict[str, Scorecard] = field(default_factory=dict, repr=False)

    @property
    def moved_mentions(self) -> tuple[int, ...]:
        """The mentions that the move relocates."""
        return self.move.mentions

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """The disputed pairs that belong to this disagreement. Each belongs to exactly one."""
        pairs = product(self.move.mentions, self.move.counterparts)
        return sorted((min(pair), max(pair)) for pair in pairs)

    @property
    def joins(self) -> str:
        """The name of a system that puts the pair together."""
        return self.findings[0].joins

    @property
    def parts(self) -> str:
        """The name of a system that puts the pair apart."""
        return self.findings[0].parts

    @property
    def cause(self) -> str:
        """Why those two differ: "pin", "inference", "tie", "weights" or "structure"."""
        return self.findings[0].cause

    @property
    def finding(self) -> str:
        """The experiment that shows the `cause`."""
        return self.findings[0].experiment

    def list_systems(self, together: bool) -> list[str]:
        """Return the names of the systems that put the pair together, or else apart."""
        return [n for n, a in self.answers.items() if a.is_linked(self.i, self.j) == together]

    def scores(self, system: str) -> Scorecard | None:
        """Return a model's scores for its answer with and without the move. A baseline has none.

        Parameters
        ----------
        system
            The name of one of the comparison's systems.

        Returns
        -------
        Scorecard or None
            The two `partitions`, a row for each template, and the `margin`.

        Examples
        --------
        >>> import idmodels as idm
        >>> disagreement = idm.compare(idm.puzzle("bonus")).disagreements[0]
        >>> disagreement.scores("Model 3").partitions
        (Partition({0, 1}), Partition({0}, {1}))
        """
        answer = self.answers[system]
        if system not in self._cards and answer.has_partition_scores:
            partitions = self.move.list_versions(answer.partition)
            self._cards[system] = Scorecard(answer.ablations, partitions, self.moved_mentions)
        return self._cards.get(system)

    @property
    def reason(self) -> str:
        """The `finding`, and what decides it in each model."""
        sentences = [self.finding]
        for system in self.answers:
            if (card := self.scores(system)) and card.is_decided:
                features = "; ".join(f"{text} {abs(x):.2f}" for text, x in card.describe_features())
                sentences.append(
                    f"{system} leans {format_margin(card.margin)}, tipped by “{card.tipping}”"
                    + (f" ({features})" if features else "")
                )
        return ". ".join(sentences)


def format_margin(margin: float) -> str:
    """Return which version a `margin` favors, and by how much.

    >>> format_margin(-1.5), format_margin(float("inf"))
    ('apart by 1.50', 'together by a hard rule')
    """
    size = "a hard rule" if abs(margin) == float("inf") else f"{abs(margin):.2f}"
    return f"{'together' if margin > 0 else 'apart'} by {size}"


def find_disagreements(
    answers: Sequence[Answer], experiments: Experiments | None
) -> list[Disagreement]:
    """Return a disagreement for each move, in the order of the text."""
    moves, by_name = find_moves([a.partition for a in answers]), {a.name: a for a in answers}
    gains = {
        answer.name: compute_move_gains(answer.posterior.terms, answer.partition, moves)
        for answer in answers
        if moves and experiments and answer.has_partition_scores
    }
    found = []
    for k, move in enumerate(moves):
        pair, gain = _select_pair(move, answers), {name: x[k] for name, x in gains.items()}
        joining = [answer for answer in answers if answer.is_linked(*pair)]
        findings = [
            Finding(two[0].name, two[1].name, *find_cause(two, pair, gain, experiments))
            for two in product(joining, (answer for answer in answers if answer not in joining))
        ]
        findings.sort(key=lambda finding: _rank_finding(finding, by_name))
        found += [Disagreement(*pair, move, findings, by_name)] if findings else []
    return sorted(found, key=lambda d: (d.i, d.j))


def summarize_disagreements(found: Sequence[Disagreement]) -> str:
    """Return how many there are, and how many of each cause."""
    causes = ", ".join(f"{n} {cause}" for cause, n in Counter(d.cause for d in found).most_common())
    total = "1 disagreement" if len(found) == 1 else f"{len(found):,} disagreements"
    return total if found[0].cause == OPEN else f"{total} ({causes})"


def _select_pair(move: Move, answers: Sequence[Answer]) -> tuple[int, int]:
    """Return a pair across the move: a pinned one if possible, and else an early, close one."""
    settings, limit = answers[0].settings, MAX_PAIR_CANDIDATES
    pins = [
        (i, j)
        for pin in (*settings.together, *settings.apart)
        for i, j in (pin, pin[::-1])
        if i in move.mentions and j in move.partner
    ]
    intransitive = [answer for answer in answers if not answer.transitive]

    def rank_pair(pair: tuple[int, int]) -> tuple[int, ...]:
        indirect = sum(a.is_linked(*pair) != a.partition.together(*pair) for a in intransitive)
        return indirect, pair not in pins, pair[0], pair[1] > pair[0], pair[1]

    i, j = min([*pins, *product(move.mentions[:limit], move.partner[:limit])], key=rank_pair)
    return min(i, j), max(i, j)


def _rank_finding(finding: Finding, answers: Mapping[str, Answer]) -> tuple[bool, bool, int]:
    has_baseline = not (answers[finding.joins].conditional and answers[finding.parts].conditional)
    return finding.cause != "pin", has_baseline, CAUSES.index(finding.cause)
