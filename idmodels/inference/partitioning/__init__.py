"""Partition a signed graph so that the weights of the pairs together have the largest sum.

Each algorithm takes `w`, a symmetric CSR array of finite weights in which an absent pair weighs 0.

- `local_search` (local.py and descent.py) is the default.
- `greedy` (merging.py), `pivot` (pivoting.py) and `cautious` (bansal.py) are the classics.
- `ilp` (ilp.py and separation.py) proves a partition best.
"""

from idmodels.inference.partitioning.bansal import cautious
from idmodels.inference.partitioning.ilp import BoundedResult, ilp
from idmodels.inference.partitioning.local import local_search
from idmodels.inference.partitioning.merging import greedy
from idmodels.inference.partitioning.pivoting import pivot
from idmodels.inference.partitioning.trace import SearchResult, Step

ALGORITHMS = {"local": local_search, "greedy": greedy, "pivot": pivot, "bansal": cautious}

__all__ = [
    "ALGORITHMS", "BoundedResult", "SearchResult", "Step", "cautious", "greedy", "ilp",
    "local_search", "pivot",
]  # fmt: skip
