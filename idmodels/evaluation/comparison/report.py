"""A comparison as plain text."""

from collections.abc import Sequence
from typing import Any

from idmodels.corpus import Document
from idmodels.evaluation.comparison.answers import Answer
from idmodels.evaluation.comparison.disagreements import Disagreement, summarize_disagreements

MAX_LISTED = 8  # entities, mentions of one, and disagreements to list
MAX_MATRIX = 14


def format_report(
    doc: Document,
    conditions: Sequence[str],
    answers: Sequence[Answer],
    found: Sequence[Disagreement],
) -> str:
    """Each system's entities and probabilities, then the scores and the disagreements."""
    lines = [f"{doc.name}: {len(doc.mentions)} mentions", f"Settings: {'; '.join(conditions)}"]
    for answer in answers:
        lines += ["", f"{answer.name}, by {answer.posterior.variant}"]
        lines += _format_entities(answer) + _format_probabilities(answer)
        has_probabilities = answer.graph.n <= MAX_MATRIX or answer.settings.method is not None
        if has_probabilities and not answer.converged and "converge" not in answer.note:
            lines.append("  It did not converge, so its probabilities are rough.")
        lines += [f"  Note: {answer.note}."] * bool(answer.note)
        for i, j, k in answer.contradictions[:MAX_LISTED]:
            lines.append(f"  Contradiction: {i} is {j} and {j} is {k}, but {i} is not {k}.")
        lines += _format_remainder(len(answer.contradictions))
    rows = [{"": answer.name} | answer.summary() for answer in answers]
    lines += ["", *_format_table(rows)]
    if any("error" in row for row in rows):
        lines.append("error: the furthest that a pair's probability is from that model's exact one")
    agree = ["The systems agree."] * (not any(answer.contradictions for answer in answers))
    lines += ["", *([summarize_disagreements(found)] if found else agree)]
    for d in found[:MAX_LISTED]:
        pair = " and ".join(f"{doc.mentions[k].text!r} ({k})" for k in (d.i, d.j))
        joining, parting = (", ".join(d.list_systems(together)) for together in (True, False))
        lines.append(f"  {pair}: together under {joining}; apart under {parting}.")
        lines.append(f"    Moving {', '.join(map(str, d.moved_mentions))}. {d.cause}: {d.reason}.")
    return "\n".join(lines + _format_remainder(len(found)))


def _format_entities(answer: Answer) -> list[str]:
    mentions, lines = answer.document.mentions, []
    records = answer.posterior.records() if answer.conditional and answer.transitive else {}
    largest = sorted(enumerate(answer.partition.clusters), key=lambda item: -len(item[1]))
    for e, cluster in sorted(largest[:MAX_LISTED]):
        names = [f"{mentions[i].text} ({i})" for i in cluster[:MAX_LISTED]] + ["..."] * (
            len(cluster) > MAX_LISTED
        )
        lines.append("  " + ", ".join(names))
        known = [
            f"{name} {values[e]} {records[f'P({name})'][e]:.2f}"
            for name, values in records.items()
            if f"P({name})" in records and values[e] not in ("none", "unknown")
        ]
        lines += ["      " + "; ".join(known)] * bool(known)
    return lines + _format_remainder(len(largest))


def _format_probabilities(answer: Answer) -> list[str]:
    if not 2 <= answer.graph.n <= MAX_MATRIX or answer.pair_probabilities is None:
        return []
    p = answer.pair_probabilities
    lines = [f"  P(same entity), by {answer.probabilistic.variant}"]
    lines += [f"  {i:3d} " + " ".join(f"{x:4.2f}" for x in p[i, :i]) for i in range(1, len(p))]
    lines.append("      " + " ".join(f"{j:4d}" for j in range(len(p) - 1)))
    if answer.engine_error is not None:
        lines.append(f"  {answer.describe_engine()} is up to {answer.engine_error:.2f} from these.")
    return lines


def _format_table(rows: list[dict[str, Any]]) -> list[str]:
    longest_row = max(rows, key=len)
    names = list(longest_row)
    cells = [names] + [
        [f"{row[k]:.3f}" if isinstance(row.get(k), float) else str(row.get(k, "")) for k in names]
        for row in rows
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def _format_remainder(count: int) -> list[str]:
    return [f"  and {count - MAX_LISTED:,} more"] * (count > MAX_LISTED)
