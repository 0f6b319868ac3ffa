"""The network in torch, for training. `idmodels.corpus.network` runs the same one in numpy."""

import torch
from torch import nn
from torch.nn import functional as F

from idmodels.corpus.network import MAX_OFFSET, POINTERS

PIECE, CLUE, KEY = 64, 48, 64  # the widths of vectors


class Network(nn.Module):
    """A bidirectional LSTM. With `context`, it is the teacher and reads a transformer's states."""

    def __init__(
        self,
        sizes: dict[str, int],
        width: int,
        layers: int,
        dropout: float,
        context: int = 0,
    ) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.narrow = nn.Linear(sizes["pieces"], PIECE, bias=False)
        self.clues = nn.EmbeddingBag(sizes["clues"], CLUE, mode="sum", padding_idx=0)
        nn.init.normal_(self.clues.weight[1:], std=0.2)
        self.context = nn.Linear(context, 256) if context else None
        inputs = [PIECE + CLUE + 256 * bool(context)] + [2 * width] * (layers - 1)
        self.lstm = nn.ModuleList(
            nn.LSTM(size, width, batch_first=True, bidirectional=True) for size in inputs
        )
        self.hidden = nn.Linear(2 * width, 2 * width)
        self.tag = nn.Linear(2 * width, sizes["tags"])
        self.is_head = nn.Linear(2 * width, 1)
        self.pointers = nn.ModuleDict(
            {name: nn.Linear(2 * width, 2 * KEY + 2 * MAX_OFFSET + 1) for name in POINTERS}
        )
        self.arc = nn.Linear(4 * width, 96)
        self.relation = nn.Linear(96, sizes["relations"])

    def forward(
        self,
        pieces: torch.Tensor,
        clues: torch.Tensor,
        context: torch.Tensor | None,
        parents: torch.Tensor | None = None,
    ) -> dict[str, torch.Tensor]:
        """Scores for sentences of one length. A root is its own parent."""
        count, n, _ = clues.shape
        if self.training:  # hide some of what is known, as it will be for a rare word
            clues = clues * (torch.rand(clues.shape) > 0.1)
            pieces = pieces * (torch.rand(count, n, 1) > 0.07)
        inputs = [self.narrow(pieces), self.clues(clues.flatten(0, 1)).view(count, n, -1)]
        if self.context is not None:
            inputs.append(self.context(self.dropout(context)))
        states = torch.cat(inputs, -1)
        for k, lstm in enumerate(self.lstm):
            states = lstm(self.dropout(states))[0] + (states if k else 0)
        states = self.hidden(self.dropout(states)).relu()
        scores = {"tag": self.tag(states), "is_head": self.is_head(states)[..., 0]}
        offsets = (torch.arange(n) - torch.arange(n)[:, None]).clamp(
            -MAX_OFFSET, MAX_OFFSET
        ) + MAX_OFFSET
        for name, layer in self.pointers.items():
            query, key, by_offset = layer(states).split([KEY, KEY, 2 * MAX_OFFSET + 1], -1)
            scores[name] = query @ key.mT / 4 + by_offset.gather(2, offsets.expand(count, n, n))
        parents = scores["parent"].argmax(-1) if parents is None else parents
        above = states.gather(1, parents[..., None].expand_as(states))
        scores["relation"] = self.relation(self.arc(torch.cat([states, above], -1)).relu())
        return scores


def compute_loss(scores: dict[str, torch.Tensor], targets: dict[str, torch.Tensor]) -> torch.Tensor:
    """The cross-entropy of every answer, for each word."""
    total = 3 * F.binary_cross_entropy_with_logits(
        scores["is_head"].float(), targets["is_head"], reduction="sum"
    )
    for name in ("tag", "relation", *POINTERS):
        guesses = scores[name].flatten(0, 1).float()
        total += F.cross_entropy(guesses, targets[name].flatten(), reduction="sum")
    return total / targets["tag"].numel()
