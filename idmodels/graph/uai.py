"""Reading networks and evidence in the format of the UAI competitions."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from math import prod
from pathlib import Path

import numpy as np

from idmodels.graph.templates import Template


def read_network(path: str | Path) -> tuple[dict[str, int], list[Template]]:
    """Return each variable's number of states, and a template for each shape of table."""
    tokens = _read_tokens(path)
    try:
        if (kind := next(tokens)).upper() not in ("MARKOV", "BAYES"):
            raise ValueError(f"it starts with {kind[:20]!r}, not MARKOV or BAYES")
        sizes = {str(v): int(size) for v, size in enumerate(_read_list(tokens))}
        scopes = [_read_list(tokens) for _ in range(int(next(tokens)))]
        by_shape = defaultdict(list)
        for scope in scopes:
            shape, values = tuple(sizes[v] for v in scope), np.array(_read_list(tokens), float)
            if len(values) != prod(shape) or not (np.isfinite(values) & (values >= 0)).all():
                raise ValueError(f"the table on {scope} needs {prod(shape)} numbers of 0 or more")
            with np.errstate(divide="ignore"):
                by_shape[shape].append((scope, np.log(values).reshape(shape)))
        if extra := next(tokens, None):
            raise ValueError(f"{extra!r} follows the last table")
    except (StopIteration, KeyError, ValueError) as error:
        cause = {StopIteration: "it ends early", KeyError: f"it has no variable {error}"}
        raise ValueError(f"{path} is not a UAI network: {cause.get(type(error), error)}") from None
    return sizes, [
        Template(f"factors of shape {shape}", [s for s, _ in factors], [t for _, t in factors])
        for shape, factors in by_shape.items()
    ]


def read_evidence(path: str | Path) -> dict[str, int]:
    """Return the state index of each observed variable."""
    tokens = [*_read_tokens(path)]
    if len(tokens) % 2 == 0 and tokens[:1] == ["1"]:  # the 2010 format first counts its samples
        del tokens[0]
    if (
        not all(map(str.isdecimal, tokens))
        or [str(len(tokens) // 2)] != tokens[:1]
        or not len(tokens) % 2
    ):
        raise ValueError(f"{path} must hold a count, and that many pairs of variable and state")
    return dict(zip(tokens[1::2], map(int, tokens[2::2]), strict=True))


def _read_tokens(path: str | Path) -> Iterator[str]:
    return iter(Path(path).read_text(encoding="utf-8-sig").split())


def _read_list(tokens: Iterator[str]) -> list[str]:
    """Read a count, and return that many tokens."""
    count = int(next(tokens))
    if len(items := [*islice(tokens, count)]) < count:
        raise StopIteration
    return items
