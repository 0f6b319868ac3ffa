"""Sequential Monte Carlo, mention by mention: the heaviest particles, and how many are left."""

from idmodels.inference.smc import SeatingTrace
from idmodels.partition import Partition
from idmodels.views import parts
from idmodels.views.canvas.colours import FOREGROUND, MUTED, NEUTRAL, RULE, get_hue
from idmodels.views.canvas.frames import Frame, FrameSequence
from idmodels.views.canvas.scene import (
    NARROW,
    WIDTH,
    Box,
    Scene,
    Shape,
    Text,
    flow_scenes,
    stack_scenes,
)
from idmodels.views.canvas.text_metrics import (
    capitalize_first,
    format_count,
    format_number,
    format_percent,
    measure_width,
)
from idmodels.views.canvas.view import View
from idmodels.views.mention_styles import get_mention_names, match_entities, quote_mention
from idmodels.views.steppers.common import Curve, draw_still, thin_steps, validate_step

GAP = 24
LEFT = WIDTH - NARROW - GAP
SEAT, SHARE = 24, 120  # the widths of one mention's column, and of a particle's weight


def create_particle_stepper(trace: SeatingTrace, step: int | None = None) -> View:
    """One population of particles. `step` is where the still and the player stand."""
    name, names = capitalize_first(trace.posterior.variant), get_mention_names(trace.graph)
    if not len(trace):
        return View(parts.draw_title(name, "No mention was seated."), name)
    at = len(trace) - 1 if step is None else validate_step(step, len(trace))
    seatings = [trace[k] for k in range(len(trace))]
    effective = Curve([s.effective_particles for s in seatings], NARROW, 110, "step", (0, ""))
    log_z = Curve([s.log_z for s in seatings], NARROW, 110, "step")

    def create_frame(k: int) -> Frame:
        seating = trace[k]
        kept = "all are" if seating.particles == seating.children else f"{seating.particles:,} are"
        caption = (
            f"Seat {quote_mention(names, seating.mention)}: each particle gets a child for every "
            "entity that it could join or start. That makes "
            f"{format_count(seating.children, 'particle')}, and {kept} kept."
        )
        worth = f"Effective number of particles: {seating.effective_particles:,.1f}"
        curves = stack_scenes(
            parts.draw_section(worth, effective.draw_step(k), max_width=NARROW),
            parts.draw_section(
                f"log Z so far: {format_number(seating.log_z)}",
                log_z.draw_step(k),
                max_width=NARROW,
            ),
        )
        wide, narrow = (_draw_heaviest(trace, k, max_width) for max_width in (LEFT, NARROW))
        label = f"mention {k + 1:,} of {len(trace):,}"
        return Frame(
            flow_scenes([wide, curves], gap=GAP), caption, label, (stack_scenes(narrow, curves),)
        )

    steps = thin_steps(len(trace), at)
    start = 0 if step is None else steps.index(at)
    return View(
        draw_still(create_frame(at), name),
        name,
        lambda: FrameSequence([*map(create_frame, steps)], start, frame_milliseconds=1400),
    )


def _draw_heaviest(trace: SeatingTrace, k: int, max_width: float) -> Scene:
    """A row for each particle, with the entity of each of the latest mentions, and its weight."""
    latest = [seating.mention for seating in map(trace.__getitem__, range(k + 1))][
        -int((max_width - SHARE) // SEAT) :
    ]
    names, reference = get_mention_names(trace.graph), trace.posterior.partition.labels
    shapes: list[Shape] = [Text(max_width, 11, "weight", 12, MUTED, "end")]
    for column, i in enumerate(latest):
        heading = Text(
            SEAT / 2, 11, str(i), 11, FOREGROUND if i == latest[-1] else MUTED, "middle", True
        )
        cell = Scene(SEAT, 22, (Box(0, 0, SEAT, 22), heading))
        shapes.append(cell.move_to(SEAT * column, about=(i,), tip=quote_mention(names, i)))
    for row, (labels, share) in enumerate(trace[k].heaviest, 1):
        seated = [i for i, label in enumerate(labels) if label >= 0]
        partition = Partition([labels[i] for i in seated])
        entities = dict(
            zip(seated, match_entities(partition, [reference[i] for i in seated]), strict=True)
        )
        for column, i in enumerate(latest):
            alone = labels.count(labels[i]) == 1
            shapes.append(
                _draw_assignment(entities[i], alone).move_to(SEAT * column, 26 * row, about=(i,))
            )
        shapes.append(parts.draw_bar(share, SHARE - 52).move_to(max_width - SHARE + 8, 26 * row))
        shapes.append(Text(max_width, 26 * row + 11, format_percent(share), anchor="end"))
    table = Scene(max_width, 26 * (len(trace[k].heaviest) + 1), tuple(shapes))
    remark = "A row is a particle, and a column a mention: the newest is on the right."
    return parts.draw_section(
        "The heaviest particles", table, parts.draw_note(remark, max_width, 12), max_width=max_width
    )


def _draw_assignment(entity: int, alone: bool) -> Scene:
    colour, name = NEUTRAL if alone else get_hue(entity), parts.format_entity(entity)
    size = min(12, 12 * (SEAT - 5) / measure_width(name, 12, True))
    box = Box(1, 0, SEAT - 2, 22, colour.tint, RULE if alone else None, radius=5)
    return Scene(SEAT, 22, (box, Text(SEAT / 2, 11, name, size, colour.strong, "middle", True)))
