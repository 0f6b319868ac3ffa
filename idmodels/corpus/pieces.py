"""The words behind the word pieces that BERT-style coreference systems keep in their files."""

from collections import defaultdict

_SPECIAL = frozenset(["[CLS]", "[SEP]", "[PAD]", "<s>", "</s>", "<pad>"])
# GPT-2's tokenizer shows each byte as a character: itself if that is visible, or one after "ÿ".
_VISIBLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_HIDDEN = sorted(set(range(0x100)) - set(_VISIBLE))
_BYTES = {0x100 + k: byte for k, byte in enumerate(_HIDDEN)}


def are_pieces(units: list[str]) -> bool:
    """Return True if `units` start with BERT's "[CLS]"."""
    return units[:1] == ["[CLS]"]


def group_pieces(pieces: list[str], numbers: list[int] | None) -> dict[int, list[int]]:
    """The pieces of each word, by its number in a ``subtoken_map``, or else by the sign "##".

    >>> group_pieces(["[CLS]", "Ok", "##onkwo", "left", "[SEP]"], [0, 0, 0, 1, 1])
    {0: [1, 2], 1: [3]}
    """
    words: dict[int, list[int]] = defaultdict(list)
    for k, piece in enumerate(pieces):
        if piece not in _SPECIAL:
            words[len(words) - piece.startswith("##") if numbers is None else numbers[k]].append(k)
    return dict(words)


def decode_words(pieces: list[str], words: list[list[int]]) -> list[str]:
    """The text of each word.

    >>> decode_words(["Ok", "##onkwo"], [[0, 1]]), decode_words(["ĠZo", "Ã«"], [[0, 1]])
    (['Okonkwo'], ['Zoë'])
    """
    texts = ["".join(pieces[k].removeprefix("##").removeprefix("▁") for k in own) for own in words]
    if sum(text[:1] == "Ġ" for text in texts) <= len(texts) / 3:
        return texts
    data = (text.translate(_BYTES).encode("latin-1", "replace") for text in texts)
    return [word.decode("utf-8", "replace").strip() for word in data]
