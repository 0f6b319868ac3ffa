"""Kinds of link that any reader gets right. None of these wordings was trained on."""

from functools import cache
from pathlib import Path

import pytest

import idmodels as idm
from idmodels.corpus.samples import load_practice_passages
from idmodels.models import MODELS
from training.drills import create_drills

TWO_PEOPLE = [
    "[Victor Hale|1] opened the shop. [He|1] swept the floor. [Martin Oakes|2] brought the bread. "
    "[He|2] was late.",
    "[Joan Birch|1] parked the van. [She|1] unloaded it. [Edna Price|2] counted the boxes. [She|2] "
    "found one missing.",
    "[Ivan Sokol|1] spoke first. [He|1] thanked the jury, and [he|1] sat down. [Hugh Darby|2] rose "
    "next. [He|2] coughed. [He|2] had lost [his|2] notes.",
]
KINDS = {
    "two people": TWO_PEOPLE,
    "an object is not its subject": [
        "[Peter|1] met [Martin|2]. [Martin|2] thanked [him|1].",
        "[Olga|1] rang [Doris|2]. [Doris|2] invited [her|1] to lunch.",
        "[Alan Ward|1] hired [Neil Frost|2]. A year later [Frost|2] betrayed [him|1].",
    ],
    "a possessor is not what she has": [
        "[Maria Lund|1] thanked [[her|1] coach|2]. Later [Lund|1] left.",
        "[Keith Moran|1] rang [[his|1] accountant|2]. Afterwards [Moran|1] slept.",
        "[Vera Holm|1] kissed [[her|1] sister|2]. [Holm|1] was in tears.",
    ],
    "I and you": [
        "[Helen|1], could [you|1] help? [I|2] know [you|1] are busy.",
        "[I|1] wrote to [you|2] last week. Did [you|2] get [my|1] letter?",
        "Are [you|1] coming, [Frank|1]? [I|2] saved [you|1] a seat.",
    ],
    "a title or an apposition": [
        "[Senator Joyce Amory|1] quarrelled with [Dr. Neil Amory|2]. [Mr. Amory|2], [a surgeon|2], "
        "called [the senator|1] reckless.",
        "[Colonel Hugh Baird|1] met [Governor Ann Pryce|2]. [The colonel|1] saluted.",
        "[Rosa Klein|1], [a chemist|1], married [Otto Rahn|2], [a baker|2]. [The chemist|1] moved.",
    ],
    "an acronym": [
        "[The United Nations|1] sent food to [Chad|2]. [The U.N.|1] has asked for more money.",
        "[The United Nations|1] sent food to [Chad|2]. [The UN|1] has asked for more money.",
        "[The R.A.F.|1] flew to [Malta|2]. [The Royal Air Force|1] would not say why.",
    ],
    "a short name": [
        "[Manchester City|1] beat [Everton|2] on Sunday. [City|1] scored twice.",
        "[Dundee United|1] lost to [Celtic|2]. [United|1] are now last.",
        "[Morgan Stanley|1] sued [Harlow Capital|2]. [Harlow|2] denies the claim.",
    ],
    "a description": [
        "[Intel|1] will cut jobs in [Oregon|2]. [The chipmaker|1] blamed weak demand.",
        "[Dravix|1] lost money last year, [the chipmaker|1] said on Monday.",
        "[Kelmar Motors|1] hired [Ann Ruiz|2]. [The carmaker|1] needs new designs.",
    ],
    "another name inside": [
        "[The mayor of Bristol|1] wrote to [the mayor of Cardiff|2].",
        "[The capital of Peru|1] is dry. [The capital of Ghana|2] is humid.",
        "[The Bank of Canada|1] raised rates. [The Bank of England|2] did not.",
    ],
    "a settled gender": [
        "[Alice Renn|1] met [George Tull|2]. [Tull|2] nodded to [Renn|1]. [She|1] laughed.",
        "[Mr. Varga|1] works with [Ms. Dacre|2]. [Dacre|2] says that [he|1] is lazy.",
        "[Mrs. Ibarra|1] sued [Mr. Kolb|2]. [Kolb|2] thinks [she|1] will lose.",
    ],
    "contrasting modifiers": [
        "[The council|1] closed [the old bridge|2] in [May|3]. [The new bridge|4] opens in "
        "[June|5].",
        "[The red car|1] overtook a bus. [The blue car|2] stopped.",
        "[She|1] tried [the cheap wine|2] first. [The expensive wine|3] was no better.",
        "[Tom|1] repaired [the old bridge|2]. [The bridge|2] reopened.",
    ],
    "a name as a modifier": [
        "[I|1] ordered [the Dickens novel|2]. [I|1] also ordered [the Austen novel|3].",
        "[The Berlin flight|1] was late. [The Madrid flight|2] was cancelled.",
        "[We|1] rejected [the Harlow offer|2] and accepted [the Vega offer|3].",
    ],
    "labelled speakers": [
        "[Helen|1]: [I|1] sent [the invoice|2].\n[Marcus|3]: [I|3] never got [it|2]. Can [you|1] "
        "send [it|2] again?",
        "10:02 [Ivo|1]: [I|1] am stuck.\n10:03 [Tess|2]: [I|2] can call [you|1].\n"
        "10:05 [Ivo|1]: Please ring [me|1].",
        "[JUDGE|1]: [I|1] have read it.\n\n[MR. COLE|2]: [My|2] client objects.\n\n"
        "[MS. ARDEN|3]: [I|3] do not.",
    ],
    "a new subject": [
        "[The plumber|1] fixed [the sink|2]. [He|1] left at noon. [The electrician|3] rewired "
        "[the kitchen|4]. [He|3] left at five.",
        "[The baker|1] opened up. [She|1] lit [the oven|2]. [The florist|3] arrived later. "
        "[She|3] was cold.",
        "[A soldier|1] knocked. [He|1] wanted water. [A farmer|2] answered. [He|2] had none.",
    ],
    "they for one person": [
        "[The nurse|1] told [the visitor|2] that [they|2] could go in.",
        "[A reader|1] wrote to say that [they|1] had found [a mistake|2].",
        "[Every voter|1] must show [[their|1] card|2].",
        "[The nurse|1] told [the visitors|2] that [they|2] could go in.",
    ],
    "one family name": [
        "[Lady Lucas|1] arrived with [Charlotte Lucas|2]. [Lady Lucas|1] sat down and "
        "[Miss Lucas|2] danced.",
        "[Mrs. Dashwood|1] wept. [Miss Dashwood|2] wrote a letter.",
        "[Mrs. Vane|1] scolded [Emma Vane|2]. [Miss Vane|2] blushed, and [Mrs. Vane|1] left.",
    ],
    "the writer is not the subject of a letter": [
        "[I|1] examined [Mr. Owen Pratt|2] on Monday. [He|2] is well, and [I|1] have told [him|2].",
        "Thank [you|1] for referring [Mr Henry Blake|2], whom [I|3] saw today. [He|2] limps.",
        "[I|1], [Margaret Frost|1], revoke all [my|1] wills.",
    ],
    "they for two people": [
        "[[Nora Pike|1] and botanist [Peter Lane|2]|3] found the fern. [They|3] were delighted.",
        "[[Carl Dorn|1] and [Mia Stahl|2]|3] run the inn. [They|3] never close.",
        "[Judge Ida Moss and clerk Tom Vane|1] left early. [They|1] had a train to catch.",
    ],
}
# The nearest subject is in the usual position of the possessive's antecedent, but does not agree.
CLASHES = [
    "[Dr. Asha Nair|1] runs [the clinic|2]. [Vikram Nair|3] keeps [[its|2] books|4]. [He|3] naps.",
    "[The ferry|1] sank in 1912. [Captain Ross|2] saved [[its|1] log|3].",
    "[The village|1] is shrinking, but [the vicar|2] defends [[its|1] school|3].",
    "[Ella Marsh|1] sued. [The hospital|2] had lost [[her|1] file|3].",
    "[The miners|1] struck. [Joseph Tull|2] backed [[their|1] claim|3].",
]
# A bare name fits both people, so it pulls them together.
NAMESAKES = [
    "[Mr. Calloway|1] has run the mill for years. [Calloway|1] said on Monday that [he|1] would "
    "sell it. [Ms. Calloway|2] will not sign. [Calloway|2] has called [her|2] lawyer.",
    "[Ms. Tran|1] teaches maths. [Tran|1] loves [her|1] job. [Mr. Tran|2] drives a bus. [Tran|2] "
    "hates [his|2] job.",
    "[Anna Roth|1] chairs the board. [Roth|1] said [she|1] was pleased. [Paul Roth|2] runs sales. "
    "[Roth|2] said [he|2] was not.",
]
GENERATIONS = [
    "[Henry VII|1] died in 1509. [Henry VIII|2] succeeded [him|1].",
    "[Elizabeth I|1] never married. [Elizabeth II|2] had four children.",
    "[World War I|1] ended badly. [World War II|2] followed.",
    "[John Smith Jr.|1] took over from [John Smith Sr.|2] last year.",
    "[Al Roy, Jr.|1] thanked [Al Roy, Sr.|2] The crowd cheered.",
    "[Ken Griffey, Jr.|1] batted, and [Ken Griffey, Sr.|2] cheered.",
]
CASES = [
    pytest.param(text, id=f"{kind} {k}")
    for kind, texts in KINDS.items()
    for k, text in enumerate(texts, 1)
]


@cache
def load_pretrained(key):
    return MODELS[key].pretrained()


def test_these_wordings_are_not_among_the_drills():
    drills = {doc.text for doc in [*load_practice_passages(), *create_drills()]}
    texts = [*(case.values[0] for case in CASES), *CLASHES, *NAMESAKES, *GENERATIONS]
    assert not drills & {idm.Document.from_markup(text).text for text in texts}


@pytest.mark.parametrize("key", ["antecedent", "hybrid"])
@pytest.mark.parametrize("text", CASES)
def test_each_kind_of_link(key, text):
    doc = idm.Document.from_markup(text)
    assert doc.with_entities(load_pretrained(key).predict(doc)).to_markup() == doc.to_markup()


@pytest.mark.parametrize("key", ["model1", "model2", "model3", "antecedent", "hybrid"])
@pytest.mark.parametrize("repeats", [0, 8])
@pytest.mark.parametrize("text", TWO_PEOPLE)
def test_no_model_merges_two_full_names_through_their_pronouns(key, text, repeats):
    pronoun = "She" if "She" in text else "He"
    doc = idm.Document.from_markup(text + f" [{pronoun}|2] sighed." * repeats)
    one, other = (mention.index for mention in doc.mentions if mention.kind == "proper")
    labels = load_pretrained(key).predict(doc).labels
    assert labels[one] != labels[other]


@pytest.mark.parametrize("key", ["model1", "model2", "model3", "antecedent", "hybrid"])
@pytest.mark.parametrize("text", CLASHES)
def test_a_possessive_does_not_join_a_subject_that_it_clashes_with(key, text):
    doc = idm.Document.from_markup(text)
    assert doc.with_entities(load_pretrained(key).predict(doc)).to_markup() == doc.to_markup()


@pytest.mark.parametrize("key", ["model1", "model2", "model3", "antecedent", "hybrid"])
def test_its_in_raw_text_is_not_the_person_before_it(key):
    doc = idm.Document.from_text(
        "Dr. Asha Nair runs the clinic. Her brother Vikram Nair keeps its books. "
        "Nair said he was tired. Nair said she was not."
    )
    index = {mention.text: mention.index for mention in doc.mentions}
    together = load_pretrained(key).infer(doc).pair_probabilities[index["its"]]
    assert together[index["Vikram Nair"]] < 0.1 and together[index["the clinic"]] > 0.5


@pytest.mark.parametrize("key", ["model1", "model2", "model3", "antecedent", "hybrid"])
@pytest.mark.parametrize("text", GENERATIONS)
def test_namesakes_of_two_generations_stay_apart(key, text):
    doc = idm.Document.from_markup(text)
    assert load_pretrained(key).infer(doc).pair_probabilities[0, 1] < 0.3


@pytest.mark.parametrize("text", GENERATIONS)
def test_namesakes_of_two_generations_stay_apart_in_raw_text(text):
    marked = idm.Document.from_markup(text)
    doc = idm.Document.from_text(marked.text)
    index = {mention.text: mention.index for mention in doc.mentions}
    first, second = (index[mention.text] for mention in marked.mentions[:2])
    assert load_pretrained("antecedent").infer(doc).pair_probabilities[first, second] < 0.3


@pytest.mark.parametrize("name", ["Ramses", "Ramses III", "Tom Bell, Jr."])
def test_the_name_of_one_person_is_singular_in_raw_text(name):
    doc = idm.Document.from_text(f"{name} defended Egypt. He won.")
    assert load_pretrained("antecedent").predict(doc) == idm.Partition([0, 1, 0])


@pytest.mark.parametrize("key", ["antecedent", "hybrid"])
@pytest.mark.parametrize(
    "noun, first, second", [("Room", 12, 14), ("Platform", 2, 5), ("Gate", "B4", "B7")]
)
def test_a_number_after_a_noun_identifies_it(key, noun, first, second):
    doc = idm.Document.from_text(
        f"{noun} {first} is open. {noun} {second} is closed. {noun} {first} is busy."
    )
    assert load_pretrained(key).predict(doc) == idm.Partition([0, 1, 0])


@pytest.mark.parametrize("key", ["model1", "model2", "model3", "antecedent", "hybrid"])
@pytest.mark.parametrize("text", NAMESAKES)
def test_namesakes_of_two_genders_stay_apart(key, text):
    doc = idm.Document.from_markup(text)
    second = doc.gold.clusters[1][0]
    assert load_pretrained(key).infer(doc).pair_probabilities[0, second] < 0.3


@pytest.mark.parametrize("key", ["model1", "model2", "model3", "antecedent", "hybrid"])
@pytest.mark.parametrize("name, short", [("Henry VIII", "Henry"), ("Lewis Grant Jr.", "Grant")])
def test_a_name_keeps_its_short_form_when_it_has_one_generation(key, name, short):
    doc = idm.Document.from_markup(f"[{name}|1] rode north. At dawn [{short}|1] reached the coast.")
    assert load_pretrained(key).predict(doc) == doc.gold


@pytest.mark.parametrize("key", ["antecedent", "hybrid"])
def test_they_finds_two_people_in_raw_text(key):
    doc = idm.Document.from_text("Nora Pike and botanist Peter Lane found it. They were delighted.")
    labels = load_pretrained(key).predict(doc).labels
    together = [m.text for m in doc.mentions if labels[m.index] == labels[-1]]
    assert together == ["Nora Pike and botanist Peter Lane", "They"]


@pytest.mark.parametrize(
    "label", ["[12/01/2024, 10:02:11] {}:", "{} (laughing):", "**{}:**", "@{}_92:"]
)
@pytest.mark.parametrize("names", [("Helen", "Marcus"), ("ana", "joe")])
def test_each_i_is_its_speaker_under_any_label(label, names):
    first, second = map(label.format, names)
    doc = idm.Document.from_text(f"{first} I sent it.\n{second} I never got it.\n{first} I see.")
    indices = [mention.index for mention in doc.mentions if mention.text == "I"]
    assert load_pretrained("antecedent").predict(doc).restrict(indices) == idm.Partition([0, 1, 0])


@pytest.mark.parametrize("subject", ["Someone", "Everybody", "Nobody"])
def test_an_indefinite_pronoun_that_opens_a_sentence_takes_they(subject):
    doc = idm.Document.from_text(f"{subject} forgot their ticket.")
    index = {mention.text: mention.index for mention in doc.mentions}
    assert load_pretrained("antecedent").predict(doc).together(index[subject], index["their"])


@pytest.fixture(scope="module")
def news():
    """Thirty passages, model-written and model-labelled, that no weights have been trained on."""
    return idm.read(Path(__file__).parents[1] / "data" / "news.txt")


@pytest.mark.parametrize(
    ("key", "least"), [("antecedent", 0.88), ("hybrid", 0.87), ("model3", 0.83)]
)
@pytest.mark.slow
def test_accuracy_on_unseen_news(news, key, least):
    assert not {doc.text for doc in news} & {
        doc.text for doc in [*load_practice_passages(), *idm.stories()]
    }
    assert (
        sum(idm.score(doc.gold, load_pretrained(key).predict(doc)) for doc in news)["conll"].f1
        > least
    )


def test_model_1_is_within_one_and_a_half_points_of_model_3_on_unseen_news(news):
    first, third = (
        sum(idm.score(doc.gold, load_pretrained(key).predict(doc)) for doc in news)["conll"].f1
        for key in ("model1", "model3")
    )
    assert first > third - 0.015


def test_a_record_is_as_sure_as_its_cues_deserve():
    doc = idm.Document.from_markup("[Helen Marsh] flew to [Paris].")
    helen, paris = load_pretrained("model1").infer(doc, "exact").entities.to_dict("records")
    assert (helen["given_name"], helen["gender"], paris["type"]) == ("Helen", "female", "place")
    assert min(helen["P(given_name)"], helen["P(gender)"]) > 0.95 and paris["P(type)"] > 0.8
