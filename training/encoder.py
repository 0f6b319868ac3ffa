"""What a pretrained transformer knows about words, for the teacher and for the student."""

from itertools import accumulate

import torch
from tqdm import tqdm
from transformers import AutoModel, AutoTokenizer

from idmodels.corpus.tokens import infer_spaces

CONTEXTUAL, LAYERS = "FacebookAI/roberta-base", 8  # syntax is clearest in the middle layers
PLAIN = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"'})


@torch.inference_mode()
def encode_sentences(sentences: list[list[str]]) -> list[torch.Tensor]:
    """For each sentence, a vector for each word in its context: the mean over its pieces."""
    tokenizer = AutoTokenizer.from_pretrained(CONTEXTUAL)
    model = AutoModel.from_pretrained(CONTEXTUAL, num_hidden_layers=LAYERS, dtype=torch.bfloat16)
    spaced = [list(map(str.__add__, words, infer_spaces(words))) for words in sentences]
    pieces = tokenizer(["".join(words).translate(PLAIN).rstrip() for words in spaced])
    order = sorted(range(len(sentences)), key=lambda k: len(pieces.input_ids[k]))
    vectors = {}
    for at in tqdm(range(0, len(order), 32), "encoding", mininterval=20):
        batch = order[at : at + 32]
        inputs = tokenizer.pad(
            {"input_ids": [pieces.input_ids[k] for k in batch]}, return_tensors="pt"
        )
        for k, states in zip(batch, model(**inputs).last_hidden_state, strict=True):
            edges = torch.tensor(list(accumulate(map(len, spaced[k]), initial=0)))
            starts, ends = torch.tensor(pieces[k].offsets).T
            overlap = ((starts < edges[1:, None]) & (ends > edges[:-1, None])).to(states.dtype)
            vectors[k] = overlap @ states[: len(starts)] / overlap.sum(1, True).clamp(min=1)
    return [vectors[k] for k in range(len(sentences))]
