"""The usual part of speech of each word. Tags in context come from `parser`.

``python -m training.lexicon`` rebuilds the table.
"""

import gzip
from functools import cache
from importlib.resources import files

from idmodels.corpus.tokens import create_word_set

LEXICON_FILE = "lexicon.txt.gz"
PROPER_TAGS = ("NNP", "NNPS")
PRONOUNS = create_word_set("""
    i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his
    himself she her hers herself it its itself they them their theirs themselves themself oneself
    thou thee thy thine thyself ye yeh yer y'all 'em
""")


@cache
def load_lexicon() -> dict[str, str]:
    """The usual tag of some 170,000 words. Case matters: "bill" is NN and "Bill" is NNP."""
    text = gzip.decompress(files(__package__).joinpath(LEXICON_FILE).read_bytes()).decode()
    tags: dict[str, str] = {}
    for tag, *words in map(str.split, text.splitlines()):
        tags |= dict.fromkeys(words, tag)
    return tags
