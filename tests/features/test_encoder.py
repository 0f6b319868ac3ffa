import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import idmodels as idm
from idmodels.cli import app
from idmodels.features import pair_features
from idmodels.features.text import encoder
from idmodels.features.text.antecedents import compute_antecedent_choices

markup = idm.Document.from_markup
real = pytest.mark.encoder


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("IDMODELS_CACHE", str(tmp_path))
    encoder.encode_tokens.cache_clear()


def test_without_the_extra_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    monkeypatch.setitem(sys.modules, "torch", None)
    encoder.load_encoder.cache_clear()
    with pytest.raises(ValueError, match=r'pip install "\.\[encoder\]"'):
        pair_features(idm.story(), ["rich", "encoder"])


def test_two_encoders_are_refused():
    with pytest.raises(ValueError, match="one encoder"):
        pair_features(idm.story(), ["encoder", "encoder:other"])


@pytest.mark.parametrize("seed", range(5))
def test_windows_fit_and_take_up_each_word_once(seed):
    sizes = np.random.default_rng(seed).integers(1, 21, 400)
    found = list(encoder.iterate_windows(sizes))
    assert [k for _, fresh, end in found for k in range(fresh, end)] == list(range(400))
    assert all(sizes[start:end].sum() <= encoder.WINDOW for start, _, end in found)
    assert all(sizes[start:fresh].sum() > 100 for start, fresh, _ in found[1:])


@real
def test_the_default_features_never_load_torch():
    code = "import idmodels as m, sys; m.features.pair_features(m.story()); print(*sys.modules)"
    code = "import idmodels.features; " + code
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert b"idmodels.features.text.encoder" in loaded.split() and b"torch" not in loaded.split()


@real
def test_attention_is_the_networks_own():
    import torch

    doc = markup("[Okonkwo] said that [she] would stay.")
    tokenizer, network = encoder.load_encoder(encoder.DEFAULT_ENCODER)
    pieces = tokenizer(" " + doc.text, return_tensors="pt")
    with torch.inference_mode():
        layers = network(**pieces, output_attentions=True).attentions
    name, she = slice(*pieces.word_to_tokens(0)), pieces.word_to_tokens(3).start
    expected = torch.cat(layers).float()[:, :, she, name].sum(-1).numpy()
    found = pair_features(doc, "encoder").explain(0, 1)
    assert name.stop - name.start > 1 and expected.max() > 0.3
    for (layer, head), value in np.ndenumerate(expected):
        ours = found.get(f"encoder, layer {layer + 1} head {head + 1} looks back", 0) ** 2
        assert ours == pytest.approx(value, abs=encoder.MIN_ATTENTION + 0.002)


@real
def test_a_text_is_encoded_once_and_a_damaged_cache_is_mended(monkeypatch):
    def compute_features():
        encoder.encode_tokens.cache_clear()
        return pair_features(idm.story(), "encoder").matrix.toarray()

    first = compute_features()
    with monkeypatch.context() as patch:
        patch.setattr(encoder, "load_encoder", None)
        assert np.array_equal(compute_features(), first)
    [kept] = encoder.get_cache_directory().iterdir()
    kept.write_bytes(kept.read_bytes()[:1000])
    assert np.array_equal(compute_features(), first)


@real
def test_a_folder_gives_what_the_name_gives(tmp_path):
    for part in encoder.load_encoder(encoder.DEFAULT_ENCODER):
        part.save_pretrained(tmp_path / "copy")
    named, copied = (pair_features(idm.story(), f) for f in ("encoder", f"encoder:{tmp_path}/copy"))
    assert named.names == copied.names
    assert np.array_equal(named.matrix.toarray(), copied.matrix.toarray())
    with pytest.raises(ValueError, match="cannot load the encoder"):
        pair_features(idm.story(), f"encoder:{tmp_path}/nothing/here")


@real
def test_every_pair_of_neighbours_in_a_long_text_has_attention():
    doc = markup("[Ann] said that [she] would stay at home all day with the cat. " * 70)
    pairs = pair_features(doc, "encoder")
    for i in range(0, pairs.n, 2):
        assert any("looks back" in name for name in pairs.explain(i, i + 1))


@real
@pytest.mark.parametrize(
    "text", ["", "No mention.", "[the]", "[,] [the] [東京] [" + "x" * 999 + "]"]
)
def test_odd_texts_have_finite_features(text):
    choices = compute_antecedent_choices(markup(text), ["rich", "encoder"], names=True)
    assert np.isfinite(choices.matrix.data).all()


@real
@pytest.mark.parametrize(
    "cls", [idm.Model1, idm.Model2, idm.Model3, idm.AntecedentModel, idm.Hybrid]
)
def test_the_shipped_weights_gain_from_the_encoder_on_unseen_news(cls):
    news = idm.read(Path(__file__).parents[1] / "data" / "news.txt")
    plain, encoded = (
        sum(idm.score(doc.gold, model.predict(doc)) for doc in news)["conll"].f1
        for model in (cls.pretrained(), cls.pretrained("encoder"))
    )
    assert encoded > max(plain + 0.01, 0.92)


@real
def test_an_explanation_adds_up_to_the_models_own_odds():
    doc, model = markup("[Ann] met [Eve] before [she] left."), idm.Hybrid.pretrained("encoder")
    ann, eve = (model.explain(doc, i, 2) for i in (0, 1))
    p = model.infer(doc).marginals["antecedent[2]"]
    assert any("encoder" in name and weight for name, _, weight in ann.terms)
    assert ann.weight - eve.weight == pytest.approx(np.log(p[1] / p[2]), abs=1e-3)


@real
def test_the_shipped_weights_take_a_copy_of_their_encoder_and_no_other(tmp_path):
    tokenizer, network = encoder.load_encoder(encoder.DEFAULT_ENCODER)
    other = type(network)(type(network.config)(num_hidden_layers=3, hidden_size=24, vocab_size=999))
    for name, model in [("copy", network), ("other", other)]:
        tokenizer.save_pretrained(tmp_path / name)
        model.save_pretrained(tmp_path / name)
    (tmp_path / "story.txt").write_text(idm.story().text, encoding="utf-8")

    def run_resolve(*options):
        return CliRunner().invoke(app, ["resolve", str(tmp_path / "story.txt"), *options])

    named, copied = run_resolve("--encoder"), run_resolve("--encoder-from", str(tmp_path / "copy"))
    assert named.exit_code == 0 and "the senator" in named.stdout
    assert copied.stdout == named.stdout
    with pytest.raises(ValueError, match="another model"):
        idm.Model1.pretrained(f"encoder:{tmp_path}/other")


@real
def test_an_encoder_without_tokenizer_files_is_refused(tmp_path):
    from transformers import RobertaConfig, RobertaModel

    config = RobertaConfig(
        hidden_size=8, num_hidden_layers=1, num_attention_heads=1, intermediate_size=8
    )
    RobertaModel(config).save_pretrained(tmp_path / "partial")
    with pytest.raises(ValueError, match="cannot load the encoder"):
        encoder.encode_tokens(idm.story().tokens, str(tmp_path / "partial"))
    assert not list(tmp_path.rglob("*.npz"))
