"""Forty short news stories that ship with the package.

They are model-written and model-labelled. Their people, places and organisations are invented.
"""

from importlib.resources import files

from idmodels.corpus import markup
from idmodels.corpus.document import Document


def stories() -> list[Document]:
    """Return the 40 embedded stories, which are model-written and model-labelled.

    Returns
    -------
    list of Document
        Labelled texts.

    Examples
    --------
    >>> from idmodels import stories
    >>> [doc.name for doc in stories()[:3]]
    ['hospital', 'ferry', 'sisters']
    """
    return markup.parse_all(files(__package__).joinpath("stories.txt").read_text(encoding="utf-8"))


def load_practice_passages() -> list[Document]:
    """More passages, and drills on each kind of link, for the shipped weights to learn from."""
    return markup.parse_all(files(__package__).joinpath("practice.txt").read_text(encoding="utf-8"))


def story(name: str = "hospital") -> Document:
    """Return one embedded story.

    Parameters
    ----------
    name
        Its name. In the default, which is left out of training, a senator and a surgeon share a
        surname.

    Returns
    -------
    Document
        A labelled text.

    Examples
    --------
    >>> from idmodels import story
    >>> story()
    Document('hospital', 14 mentions, 3 entities)
    """
    by_name = {doc.name: doc for doc in stories()}
    if name not in by_name:
        raise ValueError(f"there is no story {name!r}; choose from {', '.join(by_name)}")
    return by_name[name]
