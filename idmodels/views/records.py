"""Entities as filled records."""

from typing import Any

from idmodels.graph import Attribute
from idmodels.inference import Posterior
from idmodels.views import parts
from idmodels.views.canvas.colours import MUTED
from idmodels.views.canvas.scene import (
    EMPTY,
    Scene,
    Text,
    flow_scenes,
    stack_scenes,
)
from idmodels.views.canvas.text_metrics import format_percent, truncate_text
from idmodels.views.mention_styles import MentionStyles


def draw_records(
    posterior: Posterior, styles: MentionStyles, max_width: float, most: int = 6
) -> Scene:
    """The largest entities among those shown, each with its likeliest values."""
    table, shown, clusters = posterior.records(), set(styles.shown), posterior.partition.clusters
    present = [e for e, members in enumerate(clusters) if shown.intersection(members)]
    cards = []
    for e in sorted(sorted(present, key=lambda e: -len(clusters[e]))[:most]):
        record = {column: cells[e] for column, cells in table.items()}
        name = record.get("name") or f"mentions {', '.join(map(str, clusters[e]))}"
        values = [
            _format_value(record, a, max_width - 24) for a in posterior.graph.nodes.attributes
        ]
        body = flow_scenes(values, max_width - 24, gap=12, lead=0)
        badge = parts.draw_badge(9, 10, styles.get_entity(clusters[e][0]) or 0)
        heading = Text(24, 10, truncate_text(name, max_width - 24, 13, True), bold=True)
        cards.append(Scene(max_width, 20 + body.height, (badge, heading, body.move_to(24, 20))))
    more = len(clusters) - len(cards)
    return stack_scenes(*cards, parts.draw_note(f"and {more:,} more") if more else EMPTY, gap=7)


def _format_value(record: dict[str, Any], attribute: Attribute, max_width: float) -> Scene:
    """An attribute's likeliest value, with its probability unless that is all but 1."""
    name = attribute.name
    value, p = record.get(f"{name} (attribute)", record[name]), record[f"P({name})"]
    if value in ("none", ""):
        return EMPTY
    label = parts.draw_text(truncate_text(name.replace("_", " "), 90, 12), 12, MUTED)
    chance = (
        parts.draw_text(format_percent(p), 12, MUTED) if p < 0.995 and value != "unknown" else EMPTY
    )
    return flow_scenes(
        [label, parts.draw_text(truncate_text(str(value), max_width - 135, 12), 12), chance], gap=4
    )
