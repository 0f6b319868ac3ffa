"""CoNLL-U lines for a document that did not come with any, valid for the UD validator."""

import re
from collections.abc import Iterator, Sequence
from itertools import count, pairwise
from unicodedata import normalize

from idmodels.corpus.corefud import FIELDS
from idmodels.corpus.document import Document
from idmodels.corpus.files import join_lines
from idmodels.corpus.tokens import Parse, Span, Token, join_tokens, list_sentence_spans

_UNIVERSAL = {
    "PROPN": "NNP NNPS", "NOUN": "NN NNS", "PRON": "PRP PRP$ WP WP$ EX", "AUX": "MD",
    "VERB": "VB VBD VBG VBN VBP VBZ", "ADJ": "JJ JJR JJS", "ADV": "RB RBR RBS WRB", "ADP": "IN RP",
    "CCONJ": "CC", "DET": "DT PDT WDT", "NUM": "CD", "PART": "POS TO", "INTJ": "UH",
    "PUNCT": ". , : `` '' \" ( ) -LRB- -RRB- HYPH NFP", "SYM": "SYM $ #",
}  # fmt: skip
_UNIVERSAL_OF_PENN = {tag: name for name, tags in _UNIVERSAL.items() for tag in tags.split()}


def iterate_lines(doc: Document, sentence_ids: set[str]) -> Iterator[str]:
    """The lines without entities. Each sentence gets an id that is not yet in `sentence_ids`.

    The validator requires tags and a tree. A comment names the columns that are only our guesses.
    """
    name = normalize("NFC", join_lines(doc.name))
    parsed = any(token.parent is not None for token in doc.tokens)
    yield f"# newdoc id = {name}"
    yield f"# global.Entity = {FIELDS}"
    yield "# guessed = UPOS" + " HEAD DEPREL" * (not parsed)
    ids = (re.sub(r"[ /]", "_", f"{name}-{number}") for number in count(1))
    for start, end in _list_sentences(doc):
        if start == 0 or doc.tokens[start - 1].space_after.count("\n") > 1:
            yield "# newpar"
        sentence_id = next(id_ for id_ in ids if id_ not in sentence_ids)
        sentence_ids.add(sentence_id)
        yield f"# sent_id = {sentence_id}"
        if speaker := doc.tokens[start].speaker:
            yield f"# speaker = {normalize('NFC', join_lines(speaker))}"
        yield f"# text = {join_lines(join_tokens(t for t in doc.tokens[start:end] if not t.empty))}"
        yield from _iterate_rows(doc.tokens, range(start, end), doc.parse, end == len(doc.tokens))
        yield ""


def _list_sentences(doc: Document) -> list[Span]:
    """The sentences, joined wherever a mention runs from one into the next."""
    inside = {i for mention in doc.mentions for i in range(mention.start + 1, mention.end)}
    starts = [start for start, _ in list_sentence_spans(doc.tokens) if start not in inside]
    return list(pairwise([*starts, len(doc.tokens)]))


def _iterate_rows(tokens: Sequence[Token], span: range, parse: Parse, last: bool) -> Iterator[str]:
    words = [i for i in span if not tokens[i].empty]
    ids = {-1: 0} | {i: k for k, i in enumerate(words, 1)}
    parents = _build_tree(words, parse.parents)
    number = empties = contracted = 0
    for i in span:
        token = tokens[i]
        cells = f"{join_lines(token.text)}\t{join_lines(token.lemma or '_')}"
        cells += f"\t{_UNIVERSAL_OF_PENN.get(parse.tags[i], 'X')}\t{token.tag or '_'}\t_"
        if token.empty:
            empties += 1
            yield f"{number}.{empties}\t{cells}\t_\t_\t_\t_"
            continue
        number, empties = ids[i], 0
        if token.contraction and (end := i + token.contraction[1] - 1) in ids:
            contracted, blanks = ids[end], "\t_" * 7
            misc = _format_misc(tokens[end])
            yield f"{number}-{contracted}\t{token.contraction[0]}{blanks}\t{misc}"
        relation = "root" if parents[i] < 0 else parse.relations[i].replace("root", "parataxis")
        misc = "_" if number <= contracted or (last and i == span[-1]) else _format_misc(token)
        yield f"{number}\t{cells}\t{ids[parents[i]]}\t{relation}\t_\t{misc}"


def _format_misc(token: Token) -> str:
    return "_" if token.space_after else "SpaceAfter=No"


def _build_tree(words: list[int], parents: Sequence[int]) -> dict[int, int]:
    """The parent of each word. The first whose parent is not here is the root of all such."""
    in_sentence = set(words)
    roots = [i for i in words if parents[i] not in in_sentence]
    return (
        {i: parents[i] for i in words}
        | dict.fromkeys(roots, *roots[:1])
        | dict.fromkeys(roots[:1], -1)
    )
