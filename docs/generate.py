"""Write the command and API references from help texts and docstrings: python docs/generate.py."""

import inspect
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import click

import lexcli
from lexcli.cli.app import app

DOCS_DIRECTORY = Path(__file__).parent
OPTION_TABLE_HEADER = "| Option | Meaning |\n|---|---|"
# Each group holds the options that all of its commands declare alike.
OPTION_GROUPS = {
    "Output options": ("classify", "models", "eval pairs"),
    "Experiment options": ("train pairs", "grid pairs", "grid senses", "ablate senses"),
    "Pair training settings": ("train pairs", "grid pairs", "ablate pairs"),
    "Sense training settings": ("train senses", "grid senses", "ablate senses"),
    "Thesaurus options": ("antonyms", "synonyms"),
}


def _format_option(option: click.Option) -> str:
    names = ", ".join(option.opts + option.secondary_opts)
    usage = f"`{names}`" if option.is_flag else f"`{names} {option.metavar or 'VALUE'}`"
    default = ", ".join(option.default) if isinstance(option.default, list) else option.default
    description = option.help or ""
    if default not in (None, "") and (option.secondary_opts or not option.is_flag):
        description += f" [default: {default}]"
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in (usage, description)) + " |"


def _list_commands(group: click.Group, prefix: str = "") -> Iterator[tuple[str, click.Command]]:
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from _list_commands(command, f"{prefix}{name} ")
        else:
            yield prefix + name, command


def _format_command(name: str, command: click.Command, option_rows: list[str]) -> Iterator[str]:
    description, _, examples = inspect.cleandoc(command.help).partition("\b")
    arguments = [
        parameter.metavar for parameter in command.params if not isinstance(parameter, click.Option)
    ]
    yield f"## `{' '.join(['lexcli', name, *arguments])}`"
    yield description.strip()
    yield "\n".join(f"  {line}" for line in examples.strip().splitlines()[1:])
    if option_rows:
        yield "\n".join([OPTION_TABLE_HEADER, *option_rows])


def render_command_reference() -> str:
    """Return commands.md. Options that several commands share are listed once and linked."""
    commands = dict(_list_commands(app))
    option_rows = {
        name: [_format_option(p) for p in command.params if isinstance(p, click.Option)]
        for name, command in commands.items()
    }
    group_links = defaultdict(list)
    group_sections = []
    for title, (first_name, *other_names) in OPTION_GROUPS.items():
        group_rows = [
            row
            for row in option_rows[first_name]
            if all(row in option_rows[name] for name in other_names)
        ]
        group_sections += [f"## {title}", "\n".join([OPTION_TABLE_HEADER, *group_rows])]
        for name, rows in option_rows.items():
            if set(group_rows) <= set(rows):
                option_rows[name] = [row for row in rows if row not in group_rows]
                group_links[name].append(f"[{title.lower()}](#{title.lower().replace(' ', '-')})")
    sections = ["# Commands", "`docs/generate.py` writes this page from the commands' help."]
    for name, command in commands.items():
        sections += _format_command(name, command, option_rows[name])
        if group_links[name]:
            sections.append(f"It also takes the {' and the '.join(group_links[name])}.")
    return "\n\n".join(sections + group_sections) + "\n"


def _format_docstring(documented: object) -> str:
    """Convert a Google-style docstring to Markdown."""
    text = re.sub(r"\n {8,}", " ", inspect.getdoc(documented) or "")
    text = re.sub(r"^    (\w+): ", r"- `\1`: ", text, flags=re.MULTILINE)
    text = re.sub(r"^    (?!>>>)", "", text, flags=re.MULTILINE)
    return re.sub(r"^([A-Z]\w+):$", r"**\1**\n", text, flags=re.MULTILINE)


def _format_function(name: str, function: Callable[..., object]) -> Iterator[str]:
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    yield f"### `{name}{inspect.Signature(parameters)}`"
    yield _format_docstring(function)


def render_api_reference() -> str:
    """Return api.md, which documents the names in `lexcli.__all__`."""
    sections = ["# Python API", "`docs/generate.py` writes this page from the docstrings."]
    sections.append("## Functions")
    members = {name: getattr(lexcli, name) for name in lexcli.__all__}
    for name, member in members.items():
        if inspect.isfunction(member):
            sections += _format_function(f"lexcli.{name}", member)
    for name, member in members.items():
        if inspect.isclass(member):
            sections += [f"## `lexcli.{name}`", _format_docstring(member)]
            for method_name in ("load", "predict", "predict_per_text", "list_senses", "find"):
                if method := getattr(member, method_name, None):
                    sections += _format_function(f"{name}.{method_name}", method)
    return "\n\n".join(sections) + "\n"


PAGES = {"commands.md": render_command_reference, "api.md": render_api_reference}

if __name__ == "__main__":
    for page_name, render_page in PAGES.items():
        (DOCS_DIRECTORY / page_name).write_text(render_page(), encoding="utf-8")
