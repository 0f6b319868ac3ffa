"""Each mention's position in its sentence's dependency tree, and its clause."""

from collections import defaultdict

import numpy as np

from idmodels.corpus import Document, Mention
from idmodels.features.matrix_builder import Labels
from idmodels.features.text import lexicon

_CLAUSAL = frozenset(["root", "ccomp", "xcomp", "advcl", "acl", "csubj", "parataxis"])
_FUNCTIONS = {
    "nsubj": "subject", "nsubj:pass": "passive subject", "obj": "object", "iobj": "object",
    "obl:agent": "agent", "obl": "oblique", "nmod": "complement of a noun", "vocative": "vocative",
    "nmod:poss": "possessor", "compound": "modifier", "amod": "modifier", "expl": "expletive",
    "xcomp": "predicate",
}  # fmt: skip
_MAX_DEPTH = 30  # steps up a tree; a file's parse may even have a cycle


class Tree:
    """A dependency parse, in the relations of Universal Dependencies."""

    def __init__(self, doc: Document) -> None:
        self.tokens, (self.tags, self.parents, self.relations) = doc.tokens, doc.parse
        self.kinds = [relation.partition(":")[0] for relation in self.relations]
        self.children: dict[tuple[int, str], int] = defaultdict(lambda: -1)
        for k in reversed(range(len(self.kinds))):
            self.children[self.parents[k], self.kinds[k]] = k

    def list_ancestors(self, k: int) -> list[int]:
        """Return the token index `k`, its parent's, and so on up to the root."""
        path = [k]
        while self.parents[path[-1]] >= 0 and len(path) < _MAX_DEPTH:
            path.append(self.parents[path[-1]])
        return path

    def find_root(self, mention: Mention) -> int:
        """Return the index of the token in `mention` whose parent is outside it."""
        path = self.list_ancestors(mention.head)
        outside = (n for n, k in enumerate(path) if not mention.start <= k < mention.end)
        return path[next(outside, 0) - 1]

    def is_clause_head(self, k: int) -> bool:
        """Return True if the token `k` is the predicate of a clause."""
        verbal = self.tags[k].startswith("VB") or self.children[k, "nsubj"] >= 0
        return self.parents[k] < 0 or (verbal and self.kinds[k] in {*_CLAUSAL, "conj"})

    def find_subject(self, clauses: list[int]) -> int:
        """Return the subject of the first of `clauses`, overt or inherited from the rest; or -1."""
        for k in clauses:
            own = self.children[k, "nsubj"]
            if self.kinds[k] == "acl" and (own < 0 or self.tags[own].startswith("W")):
                return self.parents[k]  # the man who left
            if own >= 0:
                return own
            if self.kinds[k] == "xcomp":  # asked Ann to leave
                controller = max(self.children[self.parents[k], kind] for kind in ("obj", "iobj"))
                if controller >= 0:
                    return controller
        return -1


class Clauses:
    """Each mention's position in the parse.

    Attributes
    ----------
    function
        "subject", "object", "possessor" and so on. A conjunct or appositive has that of its host.
    joined, preposition, depth
        Whether it is such a conjunct or appositive, its preposition, and its kind of clause.
    subject, outer_subject, main_subject
        The mention that is the subject of its clause, of the nearest clause around that with
        another subject, and of its sentence; or -1.
    host
        The mention whose head it depends on, as "her" does on "her coach"; or -1.
    """

    def __init__(self, doc: Document) -> None:
        self.tree = tree = Tree(doc)
        self.paths = [tree.list_ancestors(tree.find_root(mention)) for mention in doc.mentions]
        mention_at = {path[0]: i for i, path in reversed([*enumerate(self.paths)])}
        labels, links = [], []
        for i, (mention, path) in enumerate(zip(doc.mentions, self.paths, strict=True)):
            clauses = [k for k in path if tree.is_clause_head(k)] or path[-1:]
            subjects = [tree.find_subject(clauses[n:]) for n in range(len(clauses))]
            outer = next((k for k in subjects if k != subjects[0]), -1)
            words = [subjects[0], outer, subjects[-1], [*path, -1][1]]
            links.append([-1 if mention_at.get(k) == i else mention_at.get(k, -1) for k in words])
            labels.append(_describe_position(tree, mention, path, clauses))
        self.function, self.joined, self.preposition, self.depth = (
            Labels.from_strings(row[column] for row in labels) for column in range(4)
        )
        columns = np.array(links, dtype=int).reshape(-1, 4).T
        self.subject, self.outer_subject, self.main_subject, self.host = columns

    def describe_path(self, i: int, j: int) -> str:
        """Return the dependency path between the mentions `i` and `j`, or "" if it is long."""
        up, down, kinds = self.paths[i], self.paths[j], self.tree.kinds
        ancestor = next((k for k in up if k in down), None)
        if ancestor is None:
            return ""
        ascent, descent = ([kinds[k] for k in path[: path.index(ancestor)]] for path in (up, down))
        ascent, descent = (
            steps if len(steps) < 3 else [steps[0], "…", steps[-1]] for steps in (ascent, descent)
        )
        return (
            f"route {' '.join(ascent)} ^ {' '.join(reversed(descent))}"
            if len(ascent + descent) < 6
            else ""
        )


def _describe_position(
    tree: Tree, mention: Mention, path: list[int], clauses: list[int]
) -> list[str]:
    inherited = ("conj", "appos", "flat")
    k = next((k for k in path if tree.kinds[k] not in inherited or k in clauses), path[-1])
    function = _FUNCTIONS.get(tree.relations[k]) or _FUNCTIONS.get(tree.kinds[k], "other")
    if tree.children[k, "cop"] >= 0:
        function = "predicate"
    elif function == "possessor" and tree.kinds[tree.parents[k]] == "nsubj":
        function = "possessor of the subject"
    joined = {"conj": "conjunct", "appos": "appositive"}.get(tree.kinds[path[0]], "")
    if tree.children[path[0], "conj"] >= mention.end and path[0] not in clauses:
        joined = "conjunct"
    case = tree.children[k, "case"]
    preposition = tree.tokens[case].text.lower() if case >= 0 else ""
    inner = [tree.kinds[c] for c in clauses[:-1] if tree.kinds[c] != "conj"]
    depth = f"in {inner[0]}" if inner else "in the main clause"
    is_listed = preposition in lexicon.PREPOSITIONS or preposition == "as"
    return [function, joined, preposition * is_listed, depth]
