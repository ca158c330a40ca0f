"""Write the reference in commands.md from the commands' own help: `make reference`."""

from collections import defaultdict
from inspect import cleandoc
from pathlib import Path

import click

from reelrank.cli import main

PAGE = Path(__file__).with_name("commands.md")
START, END = "<!-- Written by `make reference`, from here -->\n", "<!-- to here -->\n"
SHARED_BY = 3  # commands or more

Row = tuple[str, str]


def options(command: click.Command) -> list[Row]:
    context = click.Context(command)
    given = (option for option in command.params if isinstance(option, click.Option))
    return [record for option in given if (record := option.get_help_record(context))]


def table(rows: list[Row]) -> str:
    cells = [(f"`{names}`".replace("|", r"\|"), " ".join(text.split())) for names, text in rows]
    return "| option | meaning |\n| --- | --- |\n" + "".join(f"| {a} | {b} |\n" for a, b in cells)


def reference() -> str:
    takers: dict[Row, list[str]] = defaultdict(list)
    for name, command in main.commands.items():
        for row in options(command):
            takers[row].append(name)
    parts = []
    for name, command in main.commands.items():
        usage = " ".join([name, *command.collect_usage_pieces(click.Context(command))[1:]])
        parts += [f"## reelrank {usage}\n", cleandoc(command.help or "").replace("\b\n", "") + "\n"]
        if own := [row for row in options(command) if len(takers[row]) < SHARED_BY]:
            parts.append(table(own))
    groups: dict[str, list[Row]] = defaultdict(list)
    for row, names in takers.items():
        if len(names) >= SHARED_BY:
            groups[", ".join(f"`{name}`" for name in names)].append(row)
    parts.append("## Shared options\n")
    parts += [f"Of {names}:\n\n{table(rows)}" for names, rows in groups.items()]
    return "\n".join(parts)


def renewed(page: str) -> str:
    return f"{page.partition(START)[0]}{START}\n{reference()}\n{END}{page.partition(END)[2]}"


if __name__ == "__main__":
    PAGE.write_text(renewed(PAGE.read_text("utf-8")), "utf-8")
