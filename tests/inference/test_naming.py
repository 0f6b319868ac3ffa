import pytest

import idmodels as idm


@pytest.mark.parametrize(
    ("texts", "name", "aliases"),
    [
        (
            ["the late Mr. Darcy", "Darcy", "he", "he", "he", "Darcy"],
            "Darcy",
            ["the late Mr. Darcy"],
        ),
        (["Powell", "Ruth Powell"], "Ruth Powell", ["Powell"]),
        (["Mr. Darcy", "Darcy's", "Darcy"], "Darcy", ["Mr. Darcy"]),
        (["Macy's", "it"], "Macy's", []),
        (["herself", "herself", "a cat", "the cat"], "the cat", []),
        (["she", "herself", "she"], "she", []),
    ],
)
def test_an_entity_has_its_commonest_proper_name(texts, name, aliases):
    doc = idm.Document.from_markup(" ".join(f"They saw [{text}] today." for text in texts))
    graph = (
        idm.Model3.pretrained()
        .graph(doc)
        .condition(together=[(0, i) for i in range(1, len(texts))])
    )
    (record,) = idm.infer(graph).entities.to_dict("records")
    assert (record["name"], record["aliases"]) == (name, aliases)
    assert record["mention_count"] == len(texts)
