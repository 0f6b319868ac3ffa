"""The command that links two tables, and the options that only tables have."""

from collections.abc import Container
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import idmodels as idm
from idmodels.cli import inputs
from idmodels.cli.console import format_count, print_note, print_text

KINDS = (
    "name, model number, birth date, identifier, email, phone, code, text, date, number, note, "
    "serial, ignore"
)
Kind = Annotated[
    list[str] | None,
    Option(metavar="COLUMN=KIND", help=f"What a table's column holds; repeat it. Kinds: {KINDS}."),
]
Review = Annotated[
    Path | None,
    Option(metavar="OUT", help="Write a table's doubtful pairs, with probabilities and reasons."),
]
Reviewed = Annotated[
    Path | None,
    Option(metavar="FILE", help='A review file, with yes or no in its column "same".'),
]


def link(
    left: Annotated[Path, Argument(metavar="LEFT", help="A .csv, .tsv or .xlsx file.")],
    right: Annotated[Path, Argument(metavar="RIGHT", help="Another.")],
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="OUT", help="Write each match, with both rows' cells."),
    ] = None,
    column: Annotated[
        list[str] | None,
        Option(metavar="LEFT=RIGHT", help="Columns that correspond; repeat it. Join some with +."),
    ] = None,
    one_to_one: Annotated[
        bool | None,
        Option(
            "--one-to-one/--many",
            help="May a row have only one match? Default: inferred from each table.",
        ),
    ] = None,
    kind: Kind = None,
    review: Review = None,
    reviewed: Reviewed = None,
    label: Annotated[
        str | None,
        Option(metavar="COLUMN", help="A column of true entities in both, to leave out."),
    ] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The code page of both. Default: UTF-8.")
    ] = None,
) -> None:
    """Match the rows of two tables.

    Columns that you do not pair are paired by their headings, or else by their cells. In files,
    rows count from 0.

    \b
    Examples:
      idmodels link staff.csv donors.csv --output matches.csv
      idmodels link staff.csv donors.csv --column name=first+last --column town=city
      idmodels link staff.csv donors.csv --review doubtful.csv
      idmodels link staff.csv donors.csv --reviewed doubtful.csv --output matches.csv
    """
    from idmodels.corpus.review import join_pair_rows

    docs = [inputs.read_table(path, label, encoding) for path in (left, right)]
    inputs.check_output(output, [left, right, reviewed], docs[:1])
    inputs.check_output(review, [left, right, reviewed, output], docs[:1])
    columns = {
        _split_column_names(a, docs[0].table): _split_column_names(b, docs[1].table)
        for a, b in parse_assignments(column, "--column").items()
    }
    kinds = parse_assignments(kind, "--kind")
    links = idm.link(docs[0], docs[1], columns, one_to_one, kinds, review, reviewed)
    print_note(
        "compared "
        + ", ".join(a if a == b else f"{a} with {b}" for a, b in links.attrs["columns"].items())
    )
    if one_to_one is None:
        assumptions = (
            f"{path} {'repeats entities' if repeats else 'has one row for each entity'}"
            for path, repeats in zip((left, right), links.attrs["repeats"].values(), strict=True)
        )
        print_note(
            f"assumed that {' and '.join(assumptions)}; override with --one-to-one or --many"
        )
    if review:
        print_note(f"wrote {review}")
    links, matches = links.round(4), format_count(len(links), "link")
    if output:
        idm.write(join_pair_rows(links, *(doc.source for doc in docs)), output)
        print_note(f"wrote {output}: {matches}")
        return
    a, b = (doc.mentions for doc in docs)
    lines = (f"{p:.2f}  {a[i].text}  =  {b[j].text}" for i, j, p in links.itertuples(index=False))
    print_text("\n".join([matches, *lines]))


def report_conflicts(conflicts: Any) -> None:
    """Print one note for each column in the ``conflicts`` of a merged table."""
    for column, rows in conflicts.groupby("column", sort=False):
        entity_count, first = (
            format_count(rows.entity.nunique(), "entity", "entities"),
            rows.iloc[0],
        )
        print_note(
            f"note: {column!r} has conflicting values in {entity_count}; "
            f"entity {first.entity} keeps {first.kept!r} and omits {first.omitted!r}"
        )


def parse_assignments(given: list[str] | None, option: str) -> dict[str, str]:
    """The two sides of each use of an option."""
    sides = [text.rpartition("=") for text in given or []]
    for name, _, value in sides:
        if not (name and value):
            raise ValueError(f"{option} takes two names with = between them, not {name + value!r}")
    return {name.strip(): value.strip() for name, _, value in sides}


def _split_column_names(name: str, table: Container[str]) -> tuple[str, ...]:
    return (name,) if name in table else (*map(str.strip, name.split("+")),)
