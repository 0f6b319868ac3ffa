"""A document with its mentions coloured by entity, and its errors marked."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from idmodels.corpus import Document
from idmodels.partition import Partition
from idmodels.views import parts
from idmodels.views.canvas.colours import FOREGROUND, MUTED
from idmodels.views.canvas.scene import (
    EMPTY,
    WIDTH,
    Box,
    Group,
    Scene,
    Shape,
    Text,
    flow_scenes,
    stack_scenes,
)
from idmodels.views.canvas.text_metrics import (
    format_count,
    is_right_to_left,
    mark_right_to_left,
    measure_width,
    truncate_text,
)
from idmodels.views.canvas.view import View
from idmodels.views.marks import Marks, draw_marks_legend
from idmodels.views.mention_styles import (
    Entities,
    describe_excerpt,
    find_usual_name,
    is_misplaced,
    match_with_truth,
    select_default_mentions,
    select_mentions,
    validate_partition,
)
from idmodels.views.scatter import draw_scatter, draw_scatter_keys, has_points

MENTIONS, ROWS = 80, 20  # shown of a long text and of a long table
MAX_TOKENS = 6_000  # up to which all the words between the mentions are shown
CONTEXT = 25  # words kept on each side of a mention, when others are left out


def create_document_view(
    doc: Document, partition: Partition | None = None, focus: Iterable[int] | None = None
) -> View:
    """The text, coloured by `partition` and checked against the truth, or else by the truth."""
    n = len(doc.mentions)
    answer = doc.gold if partition is None else validate_partition(partition, n)
    entities, truth = (None, None) if answer is None else match_with_truth(answer, doc)
    marks = Marks([entities] if entities else [], truth, size=16)
    most = MENTIONS if doc.table is None else ROWS
    shown = (
        select_default_mentions(doc, entities, n, most)
        if focus is None
        else select_mentions(focus, n)
    )
    facts = [format_count(n, "mention" if doc.table is None else "record")]
    facts.append("unlabelled" if entities is None else format_count(len(set(entities)), "entity"))
    if partition is not None and truth is not None:
        facts.append(describe_errors(entities or (), truth))
    if answer is not None and answer.unknown:
        facts[1] = f"{len(answer.unknown):,} unlabelled and drawn as if alone"
    names = [mention.text for mention in doc.mentions]
    shown = list(range(n)) if has_points(doc) else shown
    scene = stack_scenes(
        parts.draw_title(doc.name, f"{', '.join(facts)}. {describe_excerpt(shown, n)}"),
        draw_passage(doc, marks, shown),
        draw_passage_legend(doc, [marks]) if n else EMPTY,
        draw_largest_entities(names, entities) if entities and len(shown) < n else EMPTY,
        gap=12,
    )
    return View(scene, doc.name)


def describe_errors(entities: Entities, truth: Entities) -> str:
    """How many mentions are not with their true entity."""
    wrong = sum(map(is_misplaced, entities, truth))
    return f"{format_count(wrong, 'mention')} misplaced" if wrong else "all correct"


def draw_largest_entities(names: Sequence[str], entities: Entities) -> Scene:
    """The entities with most mentions: a summary of a document too long to show."""
    items = []
    for entity, size in Counter(entities).most_common(12):
        name = find_usual_name(text for text, e in zip(names, entities, strict=True) if e == entity)
        label = Text(24, 11, f"{truncate_text(name, 150)}  ×{size}")
        items.append(Scene(210, 22, (parts.draw_badge(9, 11, entity), label)))
    return parts.draw_section("The largest entities", flow_scenes(items))


def draw_passage(
    doc: Document,
    marks: Marks,
    shown: Sequence[int],
    max_width: float = WIDTH,
    selectable: bool = False,
) -> Scene:
    """The words around the `shown` mentions, a table's rows, or all the points of a plane.

    If `selectable`, under each word lies a clear box whose ``data-word`` is its token's number.
    """
    if has_points(doc):
        entities = marks.answers[0] if marks.answers else None
        return draw_scatter(doc.points, entities, max_width, marks.truth, marks.disputed)
    if doc.table is not None:
        return _draw_rows(doc, marks._replace(size=13), shown, max_width)
    shapes: list[Shape] = []
    inside: Iterable[int] = ()
    y = 0.0
    for paragraph in _split_paragraphs(_list_words(doc, shown, marks, max_width)):
        mirrored = is_right_to_left("".join(word.text for word in paragraph))
        for line in _break_lines(paragraph, max_width, marks.size):
            drawn, inside = _draw_line(line, inside, marks, mirrored, selectable)
            shapes.append(drawn.move_to(max_width * mirrored, y))
            y += drawn.height
    return Scene(max_width, y, tuple(shapes))


def draw_passage_legend(
    doc: Document | None, answers: Sequence[Marks], names: Sequence[str] = ()
) -> Scene:
    """Return how to read `draw_passage` with these `answers`."""
    if not has_points(doc):
        return draw_marks_legend(answers, names)
    highlight = "the answers differ" * bool(answers[0].disputed)
    has_errors = any(any(map(is_misplaced, e, m.truth or ())) for m in answers for e in m.answers)
    keys = draw_scatter_keys(len(doc.mentions if doc else ()), has_errors, highlight)
    return parts.draw_legend(*keys) if answers[0].answers else EMPTY


class _Word(NamedTuple):
    text: str
    space: str
    width: float  # with its marks
    position: int | None = None
    opens: Sequence[int] = ()
    closes: Sequence[int] = ()
    glued: bool = False  # inside a short mention, which is kept on one line


def _list_words(
    doc: Document, shown: Sequence[int], marks: Marks, max_width: float
) -> Iterator[_Word]:
    opens: dict[int, list[int]] = defaultdict(list)
    closes: dict[int, list[int]] = defaultdict(list)
    glued: set[int] = set()
    for i in shown:
        for start, end in doc.mentions[i].spans:
            opens[start].append(i)
            closes[end - 1].insert(0, i)
            if (
                end - start < 5
                and measure_width(doc.mentions[i].text, marks.size) < 0.35 * max_width
            ):
                glued.update(range(start, end - 1))
    previous, dots = -1, _Word("[…]", " ", measure_width("[…]", marks.size))
    for k in _select_tokens(doc, shown):
        if k > previous + 1:
            yield dots
        previous, token = k, doc.tokens[k]
        around = sum(map(marks.measure_before, opens[k])) + sum(map(marks.measure_after, closes[k]))
        text = truncate_text(token.text, max(max_width - around, 40), marks.size)
        full = around + measure_width(text, marks.size)
        yield _Word(text, token.space_after, full, k, opens[k], closes[k], k in glued)
    if previous < len(doc.tokens) - 1:
        yield dots


def _select_tokens(doc: Document, shown: Sequence[int]) -> Sequence[int]:
    """All of a text; of an excerpt, the words near a shown mention in its sentence."""
    tokens = doc.tokens
    if len(shown) == len(doc.mentions) and (len(tokens) <= MAX_TOKENS or not shown):
        return range(min(len(tokens), MAX_TOKENS))
    kept: set[int] = set()
    for mention in map(doc.mentions.__getitem__, shown):
        first, last = tokens[mention.start].sentence, tokens[mention.end - 1].sentence
        near = range(max(mention.start - CONTEXT, 0), min(mention.end + CONTEXT, len(tokens)))
        kept.update(k for k in near if first <= tokens[k].sentence <= last)
    return sorted(kept)


def _split_paragraphs(words: Iterable[_Word]) -> list[list[_Word]]:
    paragraphs: list[list[_Word]] = [[]]
    for word in words:
        paragraphs[-1].append(word)
        if word.space.count("\n") > 1:
            paragraphs.append([])
    return paragraphs


def _break_lines(words: Iterable[_Word], max_width: float, size: float) -> Iterator[list[_Word]]:
    """Break at spaces, or anywhere in a run of words that is longer than a line."""
    line: list[_Word] = []
    used, space, run = 0.0, measure_width(" ", size), 0  # the last run starts at line[run]
    for word in words:
        if line and used + word.width > max_width:
            cut = run or len(line)
            yield line[:cut]
            line, run = line[cut:], 0
            used = sum(kept.width + space * bool(kept.space) for kept in line)
        line.append(word)
        used += word.width + space * bool(word.space)
        run = len(line) if word.space and not word.glued else run
    if line:
        yield line


def _draw_line(
    words: Sequence[_Word], carried: Iterable[int], marks: Marks, mirrored: bool, selectable: bool
) -> tuple[Scene, dict[int, float]]:
    """One line, and the mentions that run on past its end. If `mirrored`, it runs left from 0."""
    inside = dict.fromkeys(carried, 0.0)  # where each open mention's box starts
    begun: set[int] = set()
    crossing: set[int] = set()
    nested: dict[int, int] = defaultdict(int)
    boxes: list[Shape] = []
    targets: list[Shape] = []
    runs: list[Text] = []
    x, gap, joined = 3.0 * bool(inside), 0.0, False
    way, size = -1 if mirrored else 1, marks.size

    def close_mention(i: int, ended: bool) -> None:
        for other in (other for other in inside if other < i or (other > i and ended)):
            nested[other] = max(nested[other], nested[i] + 1)
            crossing.update([other] if other > i else [])
        box = marks.draw_box(i, way * inside[i], way * x, min(nested[i], 3), (i in begun, ended))
        if i in crossing:  # it overlaps a mention without holding it, so it goes on top, unfilled
            outline = box.shapes[0]._replace(fill=None, stroke=MUTED)
            boxes.append(box._replace(shapes=(outline, *box.shapes[1:])))
        else:
            boxes.insert(0, box)

    for word in words:
        x += gap
        for i in word.opens:
            inside[i], x, joined = x, x + marks.measure_before(i), False
            begun.add(i)
        if joined:
            runs[-1] = runs[-1]._replace(text=runs[-1].text + " " * bool(gap) + word.text)
        else:
            runs.append(Text(way * x, 0, word.text, size, FOREGROUND))
        span = measure_width(word.text, size)
        if selectable and word.position is not None:
            target = Box(min(way * x, way * (x + span)) - 1, -0.7 * size, span + 2, 1.4 * size)
            targets.append(Group((target,), role=f"word {word.position}"))
        x, joined = x + span, not word.closes
        for i in word.closes:
            x += marks.measure_after(i)
            close_mention(i, True)
            del inside[i]
        gap = measure_width(" ", size) * bool(word.space)
    x += 3
    for i in reversed(inside):
        close_mention(i, False)
    if mirrored:
        runs = [run._replace(text=mark_right_to_left(run.text), anchor="end") for run in runs]
    height = 1.95 * size + 5 * min(max(nested.values(), default=0), 3)
    text_group = Group(tuple(runs), role="passive text")
    return Scene(x, height, (Group((*targets, *boxes, text_group), 0, height / 2),)), inside


def _draw_rows(doc: Document, marks: Marks, shown: Sequence[int], max_width: float) -> Scene:
    """The rows, entity by entity. In a narrow column their cells run together."""

    def label(i: int) -> Scene:
        full = marks.measure_before(i) + marks.measure_after(i)
        return Scene(full, 22, (Group((marks.draw_box(i, 0, full),), 0, 11),))

    groups = marks.truth or next(iter(marks.answers), range(len(doc.mentions)))
    rows = [doc.mentions[i] for i in sorted(shown, key=lambda i: (groups[i] < 0, abs(groups[i])))]
    if max_width < WIDTH or not rows:
        return parts.draw_table(
            [], [(label(row.index), row.text) for row in rows], max_width, left=2
        )
    fields = list(rows[0].fields)[:10]
    cells: list[list[str | Scene]] = [
        [label(row.index), *(_format_cell(row.fields[name]) for name in fields)] for row in rows
    ]
    return parts.draw_table(["", *fields], cells, max_width, left=len(fields) + 1)


def _format_cell(value: object) -> str:
    return "" if value is None else " ".join(str(value).split())
