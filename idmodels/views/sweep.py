"""The views of a comparison and of a puzzle, and the sweep behind an exported page's slider."""

from collections.abc import Iterable, Sequence

from idmodels.evaluation.comparison import Comparison
from idmodels.evaluation.comparison.answers import Answer
from idmodels.models import Puzzle
from idmodels.views import parts
from idmodels.views.canvas.frames import Frame, FrameSequence, pack_frames
from idmodels.views.canvas.scene import WIDTH, Scene, stack_scenes
from idmodels.views.canvas.text_metrics import format_count, format_list, format_number
from idmodels.views.canvas.view import View
from idmodels.views.comparison import PANELS, SideBySide
from idmodels.views.graphs.signed import draw_signed_graph, draw_signed_keys
from idmodels.views.marks import Marks
from idmodels.views.mention_styles import MentionStyles, select_mentions
from idmodels.views.text import draw_passage

MAX_OUTPUT_MENTIONS, MAX_PAGE_MENTIONS = 40, 200  # up to which a picture holds its steppers
SLIDER = "Added to every pair’s weight"


def create_comparison_view(
    comparison: Comparison, focus: Iterable[int] | None = None, panels: Iterable[str] = PANELS
) -> View:
    """The systems side by side. Saved as a page, it gains a slider over the pair weights.

    Parameters
    ----------
    focus
        The mentions to show. The graphs of Models 1 and 2 are drawn on four of them.
    panels
        Any of "text", "disagreements", "graphs", "probabilities", "records" and "scores".
    """
    focus = None if focus is None else select_mentions(focus, len(comparison.document.mentions))
    return create_panels_view(
        SideBySide(comparison, focus), [panels] if isinstance(panels, str) else [*panels]
    )


def create_panels_view(
    first: SideBySide, panels: Sequence[str], remarks: Sequence[str] = ()
) -> View:
    """The panels under a heading that states the settings, and any `remarks` on the document."""
    comparison, doc = first.comparison, first.doc
    size = format_count(first.n, "mention" if doc.table is None else "record")

    def draw_scene(side_by_side: SideBySide) -> Scene:
        conditions = "; ".join([size, *remarks, *side_by_side.comparison.describe_settings()])
        heading = parts.draw_title(doc.name, f"{conditions}.", size=19)
        return stack_scenes(heading, side_by_side.draw_panels(panels), gap=14)

    def create_frame(step: float) -> Frame:
        shift = round(comparison.settings.shift + step, 9)
        quick = comparison.settings.quick or first.n > 8
        varied = comparison.vary(shift=shift, quick=quick) if step else comparison
        sizes = [f"{len(a.partition.clusters)} under {a.name}" for a in varied.answers]
        picture = draw_scene(first.with_comparison(varied)) if step or first.selectable else scene
        label = format_number(shift, 1 if round(shift, 1) == shift else 3, sign=True)
        return Frame(picture, f"Entities: {format_list(sizes, 6)}.", label)

    def create_sweep() -> FrameSequence:
        steps = _list_shifts(first.n)
        frames = [create_frame(step) for step in steps]
        return FrameSequence(frames, steps.index(0), SLIDER, attachments=pack_steppers())

    def pack_steppers(max_mentions: int = MAX_PAGE_MENTIONS) -> dict[str, str]:
        is_linked = "probabilities" in panels and not comparison.settings.quick
        return {
            answer.name: pack_stepper(answer, first.drawn, is_brief=True)
            if first.n <= max_mentions
            else _pack_advice(answer)
            for answer in comparison.answers
            if is_linked and answer.has_stepper
        }

    def create_frames() -> FrameSequence:
        attachments = {} if first.selectable else pack_steppers(MAX_OUTPUT_MENTIONS)
        return FrameSequence([Frame(scene)], attachments=attachments)

    scene = draw_scene(first)
    return View(scene, f"{doc.name}, side by side", create_frames, create_sweep)


def pack_stepper(answer: Answer, mentions: Sequence[int], is_brief: bool = False) -> str:
    """Return the packed stepper of a model's engine. BP's shows the messages on `mentions`."""
    options = {"focus": mentions} if answer.engine == "bp" else {}
    return pack_frames(answer.record_trace(is_brief).show(**options).frame_sequence)


def _pack_advice(answer: Answer) -> str:
    advice = (
        "This text is too long for the picture to hold its stepper. Open it in the lab, or run "
    )
    return pack_frames(
        FrameSequence(
            [Frame(parts.draw_note(f"{advice}comparison[{answer.name!r}].record_trace()."))]
        )
    )


def create_puzzle_view(puzzle: Puzzle) -> View:
    """The text and the weights, with the answer left out."""
    doc = puzzle.document
    styles = MentionStyles(
        range(len(doc.mentions)), [mention.text for mention in doc.mentions], None
    )
    scene = stack_scenes(
        parts.draw_title(puzzle.name),
        draw_passage(doc, Marks(size=16), styles.shown),
        draw_signed_graph(puzzle.w, styles, WIDTH),
        parts.draw_legend(*draw_signed_keys()),
        _draw_evidence(puzzle),
        gap=12,
    )
    return View(scene, puzzle.name)


def _draw_evidence(puzzle: Puzzle) -> Scene:
    """What each mention's words say of each attribute."""
    mentions = puzzle.document.mentions
    rows = [
        [f"{name}: {value}", *(format_number(row[v], 0) if row[v] else "·" for row in u)]
        for name, u in puzzle.evidence.items()
        for v, value in enumerate(puzzle.values[name])
        if any(row[v] for row in u)
    ]
    return parts.draw_table(["log-evidence", *(mention.text for mention in mentions)], rows)


def _list_shifts(n: int) -> list[float]:
    """Each costs a whole comparison, so a longer document gets fewer."""
    if n <= 60:
        return [k / 2 for k in range(-6, 7)] if n <= 20 else list(range(-3, 4))
    return [-1, 0, 1]
