"""The results of `replicate`: rows that print as the paper's table, and the recorded ones."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from idmodels.corpus.files import write_atomically
from idmodels.evaluation.folds import CrossValidation
from idmodels.evaluation.significance import Interval

if TYPE_CHECKING:
    import pandas as pd

METRIC = {"proper": "muc", "all": "conll"}  # what each kind of experiment is judged by
_LABELS = {"muc": "MUC", "conll": "CoNLL", "gum": "GUM", "litbank": "LitBank"}


class Row(NamedTuple):
    """One system in one experiment. Every figure is a fraction, not a percentage.

    Attributes
    ----------
    muc, conll
        F1, with its 95% bootstrap interval over documents.
    gain
        F1 less single link's, with its paired interval: MUC on proper mentions, else CoNLL.
    error_reduction
        That gain as a share of single link's error.
    brier
        The mean squared error of the pair probabilities. Measured on proper mentions only.
    learner, partitioner
        How the weights were learned, and how a partition was found with them.
    """

    corpus: str
    mentions: str
    features: str
    system: str
    documents: int
    folds: int
    muc: Interval
    conll: Interval
    gain: Interval
    error_reduction: float
    brier: float | None
    protocol: str
    learner: str
    partitioner: str

    @classmethod
    def from_run(
        cls,
        corpus: str,
        mentions: str,
        features: str,
        protocol: str,
        system: str,
        run: CrossValidation,
        baseline: CrossValidation,
    ) -> "Row":
        """Summarize a run against single link's."""
        gain = run.interval(METRIC[mentions], against=baseline)
        error = 1 - baseline.scores[METRIC[mentions]].f1
        return cls(
            corpus, mentions, features, system, len(run.documents), len(set(run.fold)),
            run.interval("muc"), run.interval("conll"), gain, gain.value / error if error else 0.0,
            run.calibration.brier if run.calibration else None,
            protocol, run.model.describe_learner(run.documents), run.model.describe_partitioner(),
        )  # fmt: skip


@dataclass(frozen=True, eq=False, repr=False)
class Replication:
    """A table of results, which prints itself.

    Attributes
    ----------
    rows
        One `Row` for each system in each experiment.
    runs
        The `CrossValidation` behind each row, with its predictions. Recorded results have none.

    Examples
    --------
    >>> from idmodels.evaluation import Replication
    >>> Replication.recorded().table().columns[:6].tolist()
    ['corpus', 'mentions', 'features', 'system', 'documents', 'folds']
    """

    PAPER: ClassVar[dict[str, dict[str, float]]] = {  # McCallum and Wellner's Figure 2: MUC F1
        "ACE": {"Single link": 0.9165, "Best previous match": 0.9098, "Model 3": 0.9396},
        "MUC-6": {"Single link": 0.8890, "Best previous match": 0.8883, "Model 3": 0.9159},
    }

    rows: Sequence[Row]
    runs: Sequence[CrossValidation] = ()

    @classmethod
    def recorded(cls) -> "Replication":
        """Return the results on GUM and LitBank that ship with the package.

        Returns
        -------
        Replication
            Rows without their predictions.

        Examples
        --------
        >>> from idmodels.evaluation import Replication
        >>> Replication.recorded().rows[0].system
        'Single link'
        """
        text = (files("idmodels.evaluation") / "recorded.json").read_text(encoding="utf-8")
        rows: list[dict[str, Any]] = [
            {key: Interval(*x) if isinstance(x, list) else x for key, x in row.items()}
            for row in json.loads(text)
        ]
        return cls([Row(**row) for row in rows])

    def save(self, path: str | Path) -> None:
        """Write the rows as JSON."""
        lines = ",\n".join(json.dumps(row._asdict()) for row in self.rows)
        write_atomically(Path(path), f"[\n{lines}\n]\n")

    def table(self) -> "pd.DataFrame":
        """Return the rows as a table.

        Returns
        -------
        DataFrame
            Each interval is three columns, such as ``muc``, ``muc_low`` and ``muc_high``.

        Examples
        --------
        >>> from idmodels.evaluation import Replication
        >>> "muc_low" in Replication.recorded().table()
        True
        """
        import pandas as pd

        def flatten_row(row: Row) -> dict[str, Any]:
            cells = row._asdict()
            for key in ("muc", "conll", "gain"):
                cells[key], cells[f"{key}_low"], cells[f"{key}_high"] = cells[key]
            return cells

        return pd.DataFrame(map(flatten_row, self.rows))

    def __repr__(self) -> str:
        blocks = [
            _format_block(list(rows))
            for _, rows in groupby(self.rows, key=lambda row: (*row[:3], row.protocol))
        ]
        paper = [
            f"  {corpus}: " + ", ".join(f"{name} {100 * f1:.2f}" for name, f1 in scores.items())
            for corpus, scores in self.PAPER.items()
        ]
        notes = [
            "F1 in percent, with 95% bootstrap intervals over documents, paired for gains.",
            "Each system has one threshold, tuned inside the training folds.",
            "On names the hybrid is Model 3, undiscounted. The paper's MUC F1, on other data:",
        ]
        return "\n\n".join([*blocks, "\n".join(notes + paper)])


def _format_block(rows: list[Row]) -> str:
    first, metric = rows[0], _LABELS[METRIC[rows[0].mentions]]
    width = 2 + max(len(row.system) for row in rows)
    lines = [
        f"{_LABELS.get(first.corpus, first.corpus.capitalize())}, {first.mentions} mentions, "
        f"{first.features} features, {first.protocol} protocol: "
        f"{first.folds} folds of {first.documents} documents",
        f"{'':{width}}{'learner':12}{'partitioner':24}{'MUC':>17}{'CoNLL':>19}"
        f"{metric + ' gain':>19}{'less error':>12}{'Brier':>8}",
    ]
    for row in rows:
        gain = f"{_format_interval(row.gain, '+'):>19}{row.error_reduction:12.0%}"
        brier = "" if row.brier is None else f"{row.brier:8.4f}"
        method = f"{row.system:{width}}{row.learner:11} {row.partitioner:24}"
        scores = f"{_format_interval(row.muc):>17}{_format_interval(row.conll):>19}"
        lines.append(f"{method}{scores}{'' if row is first else gain:31}{brier}".rstrip())
    return "\n".join(lines)


def _format_interval(interval: Interval, sign: str = "") -> str:
    value, low, high = (f"{100 * x:{sign}.1f}" for x in interval)
    return f"{value} [{low}, {high}]"
