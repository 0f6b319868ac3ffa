"""The commands that work on documents. A docstring here is a page of ``--help``."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import idmodels as idm
from idmodels._progress import create_progress_bar
from idmodels.cli import compiling, inputs, listing
from idmodels.cli.console import format_count, print_note, print_text
from idmodels.cli.tables import Kind, Review, Reviewed, parse_assignments, report_conflicts

NAMES = "model1, model2, model3, antecedent, hybrid, single-link, best-previous-match"
WITH_ENCODER = ("model1", "model2", "model3", "antecedent", "hybrid")
FORMATS = ".txt, .md, .conll, .conllu, .jsonl, .json, .csv, .tsv, .xlsx"

Label = Annotated[
    str | None,
    Option(metavar="COLUMN", help="A table's column of true entities. It is never a feature."),
]
Encoding = Annotated[
    str | None,
    Option(metavar="NAME", help="The code page of the input, such as cp1252. Default: UTF-8."),
]
Sheet = Annotated[
    str | None,
    Option(metavar="NAME", help="Which sheet of a workbook. Default: the first with a table."),
]
Encoder = Annotated[
    bool,
    Option("--encoder", help='Add a transformer\'s features to text. Needs the extra "encoder".'),
]
EncoderFrom = Annotated[
    str | None,
    Option(metavar="DIRECTORY", help="The same, with the transformer in this directory."),
]
Seed = Annotated[int, Option(min=0, metavar="N", help="For the random choices.")]


def compare(
    file: Annotated[
        Path | None, Argument(metavar="[FILE]", help="Default: a story that is built in.")
    ] = None,
    html: Annotated[
        Path | None, Option(metavar="OUT", help="Also write a page that works offline.")
    ] = None,
    document: Annotated[
        str | None,
        Option(metavar="NAME", help="Which document of FILE, by name or counting from 1."),
    ] = None,
    puzzle: Annotated[
        str | None, Option(metavar="NAME", help="A puzzle that is built in, such as powell.")
    ] = None,
    model: Annotated[
        list[str] | None,
        Option(metavar="NAME_OR_PATH", help="A system to run; repeat it. Default: Models 1 to 3."),
    ] = None,
    weights: Annotated[
        str, Option(metavar="own|shared", help="Shared holds the weights fixed.")
    ] = "own",
    method: Annotated[
        str | None, Option(metavar="ENGINE", help="Hold the engine fixed: exact, bp, mcmc, search.")
    ] = None,
    label: Label = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    encoder: Encoder = False,
    encoder_from: EncoderFrom = None,
    seed: Seed = 0,
) -> None:
    """Run Models 1, 2 and 3 side by side on one document.

    \b
    Examples:
      idmodels compare
      idmodels compare story.txt --html story.html
      idmodels compare corpus.conll --document 3 --weights shared
      idmodels compare --puzzle three-ways --method exact
    """
    if puzzle and (file or document):
        raise ValueError("give a document or --puzzle, not both")
    inputs.check_output(html, [file, *(model or [])])
    if file or document:
        names = [] if document else model or ["model1"]
        docs = (
            inputs.read_unresolved(file, label, encoding, sheet, names) if file else idm.stories()
        )
        doc = inputs.select_document(docs, document)
    else:
        doc = idm.story()
    models = [
        name if name in idm.models.MODELS else inputs.load_system(name) for name in model or []
    ]
    if variant := inputs.select_variant(encoder, encoder_from):
        chosen = models or ["model1", "model2", "model3"]
        models = [inputs.load_system(str(m), variant) if m in WITH_ENCODER else m for m in chosen]
        if models == chosen or puzzle or doc.table is not None:
            raise ValueError(f"--encoder needs a text, and one of {', '.join(WITH_ENCODER)}")
    source = idm.puzzle(puzzle) if puzzle else doc
    compiling.compile_comparison_kernels()
    comparison = idm.compare(source, models or None, weights, method, seed=seed)
    if html:
        comparison.save_html(html)
        print_note(f"wrote {html}")
    print_text(comparison)


def resolve(
    file: Annotated[Path, Argument(metavar="FILE", help=f"A directory, or a file: {FORMATS}.")],
    model: Annotated[
        str | None,
        Option(
            metavar="NAME_OR_PATH",
            help=f"{NAMES}, or a file from train. Default: antecedent for text, model3 for tables.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="OUT", help="Write the format that the extension names."),
    ] = None,
    entity_type: Annotated[
        str | None,
        Option("--type", metavar="TYPE", help="List only a text's entities of this type."),
    ] = None,
    merged: Annotated[
        Path | None,
        Option(metavar="OUT", help="Write one row for each entity. The default model is model1."),
    ] = None,
    kind: Kind = None,
    review: Review = None,
    reviewed: Reviewed = None,
    label: Label = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    encoder: Encoder = False,
    encoder_from: EncoderFrom = None,
    seed: Seed = 0,
) -> None:
    """Find who is who in a text, a corpus or a table.

    Prints the entities, or writes them to OUT. A table comes back with its rows unchanged and a
    column "entity" added. From a text, a .csv, .tsv or .xlsx file gets a row for each entity,
    largest first. The types are person, organization, place and other.

    \b
    Examples:
      idmodels resolve story.txt
      idmodels resolve story.txt --encoder
      idmodels resolve story.txt --type person --output entities.csv
      idmodels resolve story.txt --model model2 --output story.conllu
      idmodels resolve customers.csv --output resolved.csv --merged people.csv
      idmodels resolve customers.csv --kind ref=ignore --review doubtful.csv
      idmodels resolve customers.csv --reviewed doubtful.csv --output resolved.csv
      idmodels resolve customers.csv --model weights.json --output resolved.csv
    """
    docs = inputs.read_unresolved(file, label, encoding, sheet, [model or "antecedent"])
    tables = docs[0].table is not None
    is_table_output = output and output.suffix.lower() in idm.corpus.formats.TABLE_EXTENSIONS
    lists_entities = not tables and bool(output is None or is_table_output)
    inputs.check_output(output, [file, model, reviewed], () if lists_entities else docs)
    inputs.check_output(merged, [file, model, output, reviewed], docs)
    inputs.check_output(review, [file, model, output, merged, reviewed], docs)
    if (variant := inputs.select_variant(encoder, encoder_from)) and tables:
        raise ValueError("--encoder is for text, not for a table")
    default = "antecedent" if not tables else "model1" if merged else "model3"
    system = inputs.load_system(model or default, variant)
    for option, used in {
        "merged": merged,
        "kind": kind,
        "review": review,
        "reviewed": reviewed,
    }.items():
        if used and not (tables and (len(docs) == 1 or option in ("merged", "kind"))):
            raise ValueError(f"--{option} needs a table")
    if entity_type is not None:
        inputs.check_entity_type(entity_type, system, lists_entities)
    if lists_entities:
        return _list_entities(docs, system, entity_type, output, seed)
    resolved: list[Any] = []
    preferred = None
    for doc in create_progress_bar(docs, description="resolving"):
        inputs.check_columns(system, doc)
        doc = doc.with_kinds(parse_assignments(kind, "--kind")) if kind else doc
        if review or reviewed or (tables and not merged):
            partition = idm.resolve(doc, None, system, review, reviewed, seed)
        else:
            if tables:
                from idmodels.models.linking import warn_uncompared

                warn_uncompared(doc)
            posterior = system.best(doc, seed)
            partition = posterior.partition
            preferred = posterior.entities if merged and not resolved else preferred
        resolved.append(doc.with_entities(partition))
    if review:
        print_note(f"wrote {review}")
    if merged:
        from idmodels.corpus.tables import merged as merge

        records = merge(resolved[0], preferred)
        idm.write(records, merged)
        print_note(f"wrote {merged}: {format_count(len(records.mentions), 'merged record')}")
        report_conflicts(records.conflicts)
    if output:
        idm.write(resolved, output)
        print_note(f"wrote {output}: {listing.format_summary(resolved)}")
    elif not merged:
        print_text("\n\n".join(map(listing.format_entities, resolved)))


def _list_entities(
    docs: list[Any], system: Any, entity_type: str | None, output: Path | None, seed: int
) -> None:
    """Print the entities of texts, or write them to the table `output`."""
    sections = []
    for doc in create_progress_bar(docs, description="resolving"):
        posterior = system.best(doc, seed)
        entities = listing.select_entities(posterior, entity_type)
        sections.append(
            listing.build_entity_table(doc, posterior, entities)
            if output
            else listing.format_entities(doc.with_entities(posterior.partition), entities)
        )
    if output is None:
        return print_text("\n\n".join(sections))
    import pandas as pd

    table = pd.concat(sections, ignore_index=True)
    idm.write(table, output)
    print_note(f"wrote {output}: {format_count(len(table), 'entity', 'entities')}")


def train(
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="Labelled files or directories.")
    ],
    output: Annotated[
        Path, Option("--output", "-o", metavar="OUT", help="Where to write the weights, as JSON.")
    ],
    model: Annotated[str, Option(metavar="NAME", help=f"{NAMES}.")] = "model3",
    label: Label = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    features: Annotated[str, Option(metavar="rich|paper", help="The features of text.")] = "rich",
    encoder: Encoder = False,
    encoder_from: EncoderFrom = None,
) -> None:
    """Learn a model's weights from labelled texts or tables.

    \b
    Examples:
      idmodels train corpus/ --model hybrid --output weights.json
      idmodels train labelled.csv --label person_id --output weights.json
    """
    inputs.check_output(output, files)
    if model not in idm.models.MODELS:
        raise ValueError(f"there is no model {model!r}; choose from {NAMES}")
    docs = [doc for file in files for doc in inputs.read_labelled(file, label, encoding, sheet)]
    system: Any = idm.models.MODELS[model]
    variant = inputs.select_variant(encoder, encoder_from)
    system(features=[features, variant] if variant else features).fit(docs).save(output)
    print_note(f"wrote {output}: {model}, trained on {listing.format_summary(docs)}")


def score(
    key: Annotated[Path, Argument(metavar="KEY", help="The true entities.")],
    response: Annotated[
        Path, Argument(metavar="RESPONSE", help="The entities that a system found.")
    ],
    as_json: Annotated[bool, Option("--json", help="Print JSON, with every digit.")] = False,
    label: Annotated[
        str | None, Option(metavar="COLUMN", help="KEY's column of true entities, in a table.")
    ] = None,
    by_head: Annotated[
        bool, Option("--by-head", help="Match mentions by head word, not by span.")
    ] = False,
    singletons: Annotated[
        bool, Option("--singletons/--no-singletons", help="Count entities of one mention.")
    ] = True,
    encoding: Encoding = None,
    sheet: Sheet = None,
) -> None:
    """Score a response against the key.

    Gives MUC, B-cubed, CEAF, BLANC, LEA, pairwise scores and the CoNLL mean.

    \b
    Examples:
      idmodels score gold.conll predicted.conll
      idmodels score gold.conllu predicted.conllu --by-head --no-singletons
      idmodels score labelled.csv resolved.csv --label person_id --json
    """
    true = inputs.read_labelled(key, label, encoding, sheet)
    found = inputs.read_response(response, label, encoding)
    scores = idm.corpus.score_documents(true, found, by_head, singletons)
    print_text(
        json.dumps({name: s._asdict() for name, s in scores.items()}, indent=2)
        if as_json
        else scores
    )


def replicate(
    corpus: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="gum, litbank or stories; repeat it. Default: the first two."),
    ] = None,
    mentions: Annotated[
        str | None, Option(metavar="proper|all", help="Default: proper, then all of LitBank's.")
    ] = None,
    features: Annotated[str | None, Option(metavar="paper|rich", help="Default: both.")] = None,
    model: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A system to run beside single link; repeat it. Default: all."),
    ] = None,
    jobs: Annotated[int, Option(min=1, metavar="N", help="Folds to run at once.")] = 2,
    seed: Seed = 0,
    protocol: Annotated[
        str,
        Option(metavar="default|paper", help="Paper is its features, learner and partitioner."),
    ] = "default",
) -> None:
    """Repeat the paper's experiment on open data, with error bars.

    GUM and LitBank are downloaded once, into the directory IDMODELS_DATA or your cache. The whole
    table takes some minutes. The stories are built in.

    \b
    Examples:
      idmodels replicate
      idmodels replicate --corpus gum --protocol paper
      idmodels replicate --corpus gum --features paper --model model3
      idmodels replicate --corpus stories
    """
    corpora = corpus or ("gum", "litbank")
    print_text(idm.replicate(corpora, mentions, features, model or None, seed, jobs, protocol))
