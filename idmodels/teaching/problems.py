"""Homework: four pencil-and-paper problems from a seed, each with its computed key."""

from dataclasses import dataclass
from itertools import combinations
from math import exp
from numbers import Integral
from pathlib import Path
from random import Random
from typing import Any
from zlib import crc32

import numpy as np

from idmodels.corpus.files import PathLike, write_atomically
from idmodels.graph import pair_graph
from idmodels.graph.variables import Floats
from idmodels.inference import infer
from idmodels.partition import Partition, partitions


@dataclass(frozen=True, eq=False)
class Problem:
    """A question, the numbers `given` in it, its answer, and the working that leads there."""

    title: str
    question: str
    given: dict[str, Any]
    answer: Any
    working: str


@dataclass(frozen=True, repr=False, eq=False)
class Homework:
    """One student's problems. Printing or displaying it leaves the key out.

    Examples
    --------
    >>> from idmodels import homework
    >>> len(homework(1).problems)
    4
    """

    problems: tuple[Problem, ...]

    @property
    def key(self) -> dict[str, Any]:
        """Each problem's answer, by its title."""
        return {problem.title: problem.answer for problem in self.problems}

    def sheet(self, key: bool = False) -> str:
        """Return the problems as Markdown that also reads as plain text.

        The heading has a code that pairs a sheet with its key. The seed would give the key away.

        Parameters
        ----------
        key
            If True, add the worked answers.

        Returns
        -------
        str
            The sheet.

        Examples
        --------
        >>> from idmodels import homework
        >>> homework(1).sheet().count("## ")
        4
        """
        code = crc32("".join(problem.question for problem in self.problems).encode())
        parts = [f"# Homework {code:08X}" + ": key" * key]
        parts += ["Name: " + "_" * 40, "Give numbers to three decimals."] * (not key)
        for number, problem in enumerate(self.problems, 1):
            parts += [
                f"## {number}. {problem.title[0].upper()}{problem.title[1:]}",
                problem.question,
            ]
            parts += [f"**Answer.** {problem.working}"] * key
        return "\n\n".join(parts) + "\n"

    def save(self, path: PathLike, key: bool = False) -> None:
        """Write the `sheet` to a file.

        Parameters
        ----------
        path
            The file, whose name ends in .md, .txt or .pdf.
        key
            If True, add the worked answers.

        Examples
        --------
        >>> from idmodels import homework
        >>> homework("walrus Ada").save("ada-key.pdf", key=True)  # doctest: +SKIP
        """
        suffix = Path(path).suffix.lower()
        if suffix == ".pdf":
            from idmodels.teaching.printing import render_pdf

            write_atomically(path, render_pdf(self.sheet(key)))
        elif suffix in (".md", ".markdown", ".txt", ""):
            write_atomically(path, self.sheet(key))
        else:
            raise ValueError(f"{path}: homework is saved as .md, .txt or .pdf")

    def __repr__(self) -> str:
        return self.sheet()

    def _repr_markdown_(self) -> str:
        return self.sheet()


def homework(seed: int | str) -> Homework:
    """A partition function, a BP message, a Hastings ratio and a best partition.

    Parameters
    ----------
    seed
        A whole number or a text, such as a secret word followed by a student's name.

    Returns
    -------
    Homework
        It displays its problems. `sheet` and `save` can add the `key`.

    Examples
    --------
    >>> from idmodels import homework
    >>> work = homework("walrus Ada")
    >>> list(work.key)
    ['partition function', 'BP message', 'Hastings ratio', 'best partition']
    >>> "Answer" in work.sheet(), "Answer" in work.sheet(key=True)
    (False, True)
    """
    if not isinstance(seed, Integral | str):
        raise ValueError(f"the seed must be a whole number or a text, not {seed!r}")
    rng = Random(str(seed))
    factories = (
        _create_z_problem,
        _create_message_problem,
        _create_ratio_problem,
        _create_search_problem,
    )
    return Homework(tuple(create(rng) for create in factories))


def _create_z_problem(rng: Random) -> Problem:
    w = _sample_weights(rng, 3, [k / 2 for k in range(-5, 6) if k])
    exact = infer(pair_graph(w), "exact")
    z, p = exp(exact.log_z or 0), float(exact.marginals["same[0,1]"][1])
    terms = " + ".join(f"exp({exact.score(partition):g})" for partition in partitions(3))
    return Problem(
        "partition function",
        f"Model 3 has these weights on three mentions. A pair kept apart scores 0.\n\n"
        f"{_format_weights(w)}\n\nFind Z, and the probability that mentions 0 and 1 corefer.",
        {"w": w},
        {"Z": z, "probability": p},
        f"There is a term for each partition: Z = {terms} = {z:.3f}. The first two have 0 and 1 "
        f"together, and their share is {p:.3f}.",
    )


def _create_message_problem(rng: Random) -> Problem:
    a, b = (_sample_option(rng, [k / 20 for k in range(1, 20)]) for _ in range(2))
    together, apart = a * b + (1 - a) * (1 - b), 1 - a * b
    p = together / (together + apart)
    return Problem(
        "BP message",
        "In plain sum-product BP, a transitivity factor is told that `same[0,1]` is 1 with "
        f"probability {a:g}, and that `same[1,2]` is 1 with probability {b:g}. What normalised "
        "message (apart, together) does it send to `same[0,2]`?",
        {"same[0,1]": a, "same[1,2]": b},
        (1 - p, p),
        f"Apart allows anything but both links: 1 - {a:g} × {b:g} = {apart:.4f}. Together needs "
        f"both or neither: {a:g} × {b:g} + {1 - a:g} × {1 - b:g} = {together:.4f}. Normalised, "
        f"that is ({1 - p:.3f}, {p:.3f}).",
    )


def _create_ratio_problem(rng: Random) -> Problem:
    acceptance = 0.0
    while not 0.02 < acceptance < 0.98:  # so that neither rounding nor the cap hides a mistake
        n = _sample_option(rng, [4, 5])
        w = _sample_weights(rng, n, [-1, 1, 2])
        stay = _sample_option(rng, [0.2, 0.25, 0.4, 0.6, 0.75, 0.8])
        after = Partition([0, 1, *(_sample_option(rng, [0, 1]) for _ in range(n - 2))])
        stayed, left = (len(cluster) - 1 for cluster in after.clusters)
        forward, change = stay**stayed * (1 - stay) ** left, -w[np.ix_(*after.clusters)].sum()
        acceptance = exp(change) / forward
    return Problem(
        "Hastings ratio",
        f"These mentions are all one entity, in Model 1 with no attributes.\n\n"
        f"{_format_weights(w)}\n\n"
        "A sampler picks an ordered pair of anchors uniformly. If they are apart, it proposes to "
        "merge their entities. If they are together, it proposes to part them, and each other "
        f"member follows the first anchor with probability {stay:g}, or else the second. It has "
        f"picked 0 and then 1, and proposes {_format_clusters(after)}. For these anchors, find the "
        "Hastings ratio q(back) / q(forth), and the probability of accepting.",
        {"w": w, "stay": stay, "proposed": after},
        {"ratio": 1 / forward, "acceptance": acceptance},
        f"The merge back is certain, so the ratio is 1 / ({stay:g}^{stayed} × {1 - stay:g}^{left}) "
        f"= {1 / forward:.3f}. The score changes by {change + 0:g}, so the split is accepted "
        f"with probability exp({change + 0:g}) × {1 / forward:.3f} = {acceptance:.3f}.",
    )


def _create_search_problem(rng: Random) -> Problem:
    while True:  # until there is one best answer, and greedy merging misses it however ties fall
        w = _sample_weights(rng, 5, [-9, -8, -7, -6, -5, 1, 2, 3, 4, 5, 6, 7])
        scores = {p: float(w[p.matrix()].sum()) / 2 for p in partitions(5)}
        best, second = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
        greedy, *others = {scores[end] for end in _find_greedy_results(w, Partition(range(5)))}
        if not others and scores[best] > max(scores[second], greedy):
            break
    return Problem(
        "best partition",
        f"Model 3 has these weights on five mentions.\n\n{_format_weights(w)}\n\n"
        "Find the most probable partition and its score. Beware of merging greedily.",
        {"w": w},
        {"partition": best, "score": scores[best]},
        f"{_format_clusters(best)} scores {scores[best]:g}. No other partition scores more than "
        f"{scores[second]:g}, as {_format_clusters(second)} does. Greedy merging, which always "
        "joins the two groups with the largest positive total between them, "
        f"stops at {greedy:g}.",
    )


def _find_greedy_results(w: Floats, partition: Partition) -> set[Partition]:
    """Every partition at which greedy merging can stop, whichever way it breaks ties."""
    gains = {(a, b): w[np.ix_(a, b)].sum() for a, b in combinations(partition.clusters, 2)}
    largest = max([0, *gains.values()])
    ends = {partition} if largest == 0 else set()
    for (a, b), gain in gains.items():
        if gain == largest:
            ends |= _find_greedy_results(w, partition.move(b, to=partition.labels[a[0]]))
    return ends


def _sample_option(rng: Random, options: list[Any]) -> Any:
    """Like ``rng.choice``, by the one method whose results Python keeps from version to version."""
    return options[int(rng.random() * len(options))]


def _sample_weights(rng: Random, n: int, options: list[float]) -> Floats:
    w = np.zeros((n, n))
    for i, j in combinations(range(n), 2):
        w[i, j] = w[j, i] = _sample_option(rng, options)
    return w


def _format_weights(w: Floats) -> str:
    pairs = list(combinations(range(len(w)), 2))
    rows = [
        ["pair  ", *(f"{i}, {j}" for i, j in pairs)],
        ["------", *["---:"] * len(pairs)],
        ["weight", *(f"{w[pair]:+4g}" for pair in pairs)],
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _format_clusters(partition: Partition) -> str:
    return " ".join("{" + ", ".join(map(str, cluster)) + "}" for cluster in partition.clusters)
