"""Finding mentions in English prose: the parser's phrases, and the groups that they form."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from idmodels.corpus.document import Document
from idmodels.corpus.files import normalize_text
from idmodels.corpus.parser import Analysis, are_crossing
from idmodels.corpus.tagger import PROPER_TAGS
from idmodels.corpus.tokens import Parse, Span, Token, tokenize

EXCERPT_COUNT, EXCERPT_LENGTH = 20, 1_000  # the length is in characters
_LEGAL_FORMS = ("Inc", "Corp", "Co", "Ltd", "LLC", "PLC", "Plc", "plc", "GmbH")


def from_text(text: str, name: str = "document") -> Document:
    """An unlabelled document with the mentions found in `text`."""
    tokens, _ = tokenize(normalize_text(text))
    return with_found_mentions(Document(tokens, name=name))


def with_found_mentions(doc: Document) -> Document:
    """The same text, unlabelled, with the mentions found in it in place of its own."""
    analysis = doc._text.analysis
    phrase_spans = _select_phrases(doc.tokens, analysis)
    spans = [
        *phrase_spans.values(),
        *_iterate_conjunctions(doc.tokens, analysis.parse, phrase_spans),
    ]
    company_prefixes = {
        (a, b - 1) for a, b in spans if doc.tokens[b - 1].text.rstrip(".") in _LEGAL_FORMS
    }
    spans = [
        span for span in spans if span not in company_prefixes
    ]  # "Acme Inc." holds no other "Acme"
    found = Document(doc.tokens, ([span] for span in spans), name=doc.name)
    found._text = doc._text
    return found


def estimate_mention_count(text: str) -> int:
    """Return about how many mentions `from_text` would find, from evenly spaced excerpts."""
    starts = range(0, len(text), max(len(text) // EXCERPT_COUNT, EXCERPT_LENGTH))
    sample = "\n\n".join(text[start : start + EXCERPT_LENGTH] for start in starts)
    return len(from_text(sample).mentions) * len(text) // max(len(sample), 1)


def _select_phrases(tokens: Sequence[Token], analysis: Analysis) -> dict[int, Span]:
    """The phrases that are likely enough to be mentions, by head word.

    The parser sees one sentence at a time, but whether a modifier is worth marking depends on the
    rest of the text: "loan" in "loan forgiveness" is, if the text also speaks of "the loan".
    """
    (tags, parents, relations), phrases = analysis
    topics = {tokens[head].text.lower() for head in phrases if relations[head] != "compound"}

    def get_min_log_odds(head: int) -> float:
        if relations[head] != "compound":
            return -0.5
        if tokens[head].text.lower() in topics:
            return -2
        return 2 if tags[parents[head]] in PROPER_TAGS else 0  # "Saudi" in "Saudi Arabia"

    def is_whole_name(head: int, end: int) -> bool:  # "Erin Matson | from Minnesota"
        return relations[head] == "flat" and end > head + 1 and tags[head + 1] == "IN"

    return {
        head: (start, head + 1 if is_whole_name(head, end) else end)
        for head, (start, end, log_odds) in sorted(phrases.items())
        if log_odds > get_min_log_odds(head)
    }


def _iterate_conjunctions(
    tokens: Sequence[Token], parse: Parse, spans: dict[int, Span]
) -> Iterator[Span]:
    """Mentions joined by "and", if they are a subject or one is a name: "they" may mean them."""
    tags, parents, relations = parse
    innermost: dict[int, int] = {}  # for each word, the head of the shortest mention that holds it
    for head in sorted(spans, key=lambda head: spans[head][0] - spans[head][1]):
        innermost |= dict.fromkeys(range(*spans[head]), head)
    conjuncts = defaultdict(set)
    for i, head in innermost.items():
        if relations[i] == "conj" and innermost.get(parents[i], head) < spans[head][0]:
            conjuncts[innermost[parents[i]]].add(head)
    sentence_spans = defaultdict(list)
    for head, span in spans.items():
        sentence_spans[tokens[head].sentence].append(span)
    for first, others in sorted(conjuncts.items()):
        (start, middle), (last_start, end) = spans[first], spans[max(others)]
        named = any(tags[head] in (*PROPER_TAGS, "PRP") for head in (first, *others))
        subject = any(relations[i].startswith("nsubj") for i in range(start, middle))
        neighbours = sentence_spans[tokens[first].sentence]
        if (
            (named or subject)
            and any(token.text.lower() in ("and", "&") for token in tokens[middle:last_start])
            and not any(are_crossing((start, end), span) for span in neighbours)
        ):
            neighbours.append((start, end))
            yield start, end
