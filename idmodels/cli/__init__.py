"""The ``idmodels`` command. Nothing heavy is imported until a command runs."""

import atexit
import gc

import typer

from idmodels.cli import classroom, commands, grading, tables
from idmodels.cli.console import report_errors

app = typer.Typer(
    help="""Which mentions in a text, or rows in a table, refer to the same thing?

\b
Examples:
  idmodels compare
  idmodels resolve story.txt
  idmodels resolve customers.csv --output resolved.csv
  idmodels link staff.csv donors.csv --output matches.csv
  idmodels lab
""",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"]},
)

for _command in (
    commands.compare,
    commands.resolve,
    tables.link,
    commands.train,
    commands.score,
    commands.replicate,
    classroom.lab,
    classroom.warm,
    grading.assign,
    grading.grade,
):
    app.command()(report_errors(_command))


def main() -> None:
    """Run the command. Garbage is collected rarely: it finds little, and slows every import."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    app(prog_name="idmodels")
