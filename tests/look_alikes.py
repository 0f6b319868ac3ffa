"""Model-written pairs of rows that are two people, and a table of others to hide them in."""

import random

import pandas as pd
from faker import Faker

COLUMNS = ["title", "first", "last", "suffix", "born", "street", "postcode", "patient number"]
HOME = ["4 Quay Street", "OB1 2AB"]
PAIRS = {
    "twins": (
        ["", "Freya", "Dalton", "", "2001-03-04", *HOME, "P70412"],
        ["", "Megan", "Dalton", "", "2001-03-04", *HOME, "P70977"],
    ),
    "namesakes": (
        ["", "Oliver", "Brown", "", "1990-06-12", "", "LS6 1QT", "P31208"],
        ["", "Oliver", "Brown", "", "1990-06-12", "", "BN3 7RE", "P88451"],
    ),
    "spouses": (["Mr", "Pat", "Lee", "", "", *HOME, ""], ["Mrs", "Pat", "Lee", "", "", *HOME, ""]),
    "siblings": (
        ["", "Daniel", "Costa", "", "", *HOME, ""],
        ["", "Daniela", "Costa", "", "", *HOME, ""],
    ),
    "cousins": (
        ["", "Mario", "Rossi", "", "", *HOME, ""],
        ["", "Maria", "Rossi", "", "", *HOME, ""],
    ),
    "father and son": (
        ["", "Henry", "Boyd", "Jr.", "", *HOME, ""],
        ["", "Henry", "Boyd", "Sr.", "", *HOME, ""],
    ),
}


def create_table(pair, row_count, has_one_name):
    """Return `pair` as rows 0 and 1, among people of whom one in six has a second row."""
    rng, fake, rows = random.Random(0), Faker("en_GB"), [*pair]
    fake.seed_instance(0)
    while len(rows) < row_count:
        born = f"{rng.randint(1935, 2005)}-{rng.randint(1, 12):02}-{rng.randint(2, 28):02}"
        home = f"{rng.randint(1, 90)} {fake.street_name()}", fake.postcode()
        rows.append(
            [
                "",
                fake.first_name(),
                fake.last_name(),
                "",
                born,
                *home,
                f"P{rng.randint(10**4, 10**5)}",
            ]
        )
        if rng.random() < 1 / 6:
            rows.append([*rows[-1]])
            column = rng.choice([1, 2, 5])
            rows[-1][column] = rows[-1][column][:2] + rows[-1][column][3:]
    table = pd.DataFrame(rows, columns=COLUMNS)
    if has_one_name:
        names = table[COLUMNS[:4]].agg(" ".join, axis=1).str.strip()
        table = table[COLUMNS[4:]].assign(name=names)
    return table
