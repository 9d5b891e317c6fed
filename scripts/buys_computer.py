"""Work through the textbook's buys_computer example: the tables, then one customer."""

import csv
from fractions import Fraction
from pathlib import Path

from spamnb import CategoricalNB

TABLE = Path(__file__).parent.parent / "corpora" / "buys_computer.csv"
CUSTOMER = {"age": "<=30", "income": "medium", "student": "yes", "credit_rating": "fair"}


def fraction(probability: float) -> str:
    return str(Fraction(probability).limit_denominator(100_000))


def print_row(name: object, cells: list[str]) -> None:
    print(f"{name:26}" + "".join(f"{cell:>6}" for cell in cells))


def print_tables(model: CategoricalNB) -> None:
    print_row("P(class)", model.classes)
    print_row("", [fraction(prior) for prior in model.priors.values()])
    for attribute, table in model.tables.items():
        print()
        print_row(f"P({attribute} | class)", model.classes)
        for value, cells in table.items():
            print_row(f"  {value}", [fraction(cell) for cell in cells.values()])


def print_steps(model: CategoricalNB, row: dict[str, str]) -> None:
    print("\nX = " + ", ".join(f"{attribute} {value}" for attribute, value in row.items()))
    for label in model.classes:
        factors = " * ".join(fraction(model.tables[name][row[name]][label]) for name in row)
        likelihood, joint = model.likelihood(row)[label], model.joint(row)[label]
        prior = fraction(model.priors[label])
        print(f"\nP(X | {label}) = {factors} = {fraction(likelihood)} = {likelihood:.3f}")
        print(f"P(X | {label}) P({label}) = {fraction(likelihood)} * {prior} = {joint:.3f}")
    answer = model.predict(row)
    print(f"\nAnswer: {answer}, with posterior {model.posterior(row)[answer]:.4f}")


def main() -> None:
    with TABLE.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    labels = [row.pop("buys_computer") for row in rows]
    model = CategoricalNB(smoothing=0).fit(rows, labels)
    print_tables(model)
    print_steps(model, CUSTOMER)


if __name__ == "__main__":
    main()
