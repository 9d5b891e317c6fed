import csv
import random
from itertools import count

import pytest


@pytest.fixture
def table(tmp_path):
    """Write (label, text) rows as a CSV file."""
    numbers = count()

    def write(rows):
        path = tmp_path / f"table{next(numbers)}.csv"
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("label", "text"), *rows])
        return path

    return write


@pytest.fixture
def invent():
    """Make up rows whose classes take turns. Each class has words of its own, and shares others."""
    chance = random.Random(1)

    def words(number):
        return ["".join(chance.choices("abcdefghiklmnoprstu", k=6)) for _ in range(number)]

    shared, own = words(60), {}

    def rows(classes, each, telling=3):
        for name in classes:
            own.setdefault(name, words(12))
        return [
            (name, " ".join(chance.choices(own[name], k=telling) + chance.choices(shared, k=6)))
            for _ in range(each)
            for name in classes
        ]

    return rows
