"""Click commands whose parameters are declared by their function's annotations.

Typer reads the same signatures, but it imports pydantic, which adds 0.1 s to every start-up.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from types import NoneType
from typing import Any, Literal, Union, get_args, get_origin

import click

from lexcli.errors import UsageError


@dataclass(frozen=True, kw_only=True)
class Argument:
    """Annotates a positional argument. `metavar` is its name in the usage line."""

    metavar: str


class Option:
    """Annotates an option.

    Args:
        flags: Its spellings; by default, the parameter's name after two hyphens.
        min_value: The least value of an integer.
        max_value: The greatest value of an integer.
        attributes: Other keyword arguments of `click.Option`, such as `help` and `metavar`.
    """

    def __init__(
        self,
        *flags: str,
        min_value: int | None = None,
        max_value: int | None = None,
        **attributes: object,
    ) -> None:
        self.flags = flags
        self.min_value = min_value
        self.max_value = max_value
        self.attributes: dict[str, Any] = attributes


def _create_click_parameter(parameter: inspect.Parameter) -> click.Parameter:
    value_type, declaration = get_args(parameter.annotation)
    if get_origin(value_type) is Union:
        (value_type,) = set(get_args(value_type)) - {NoneType}
    if is_list := get_origin(value_type) is list:
        (value_type,) = get_args(value_type)
    if value_type is Path:
        value_type = click.Path(readable=False, path_type=Path)  # readers report a bad path
    elif get_origin(value_type) is Literal:
        value_type = click.Choice(get_args(value_type))
    if isinstance(declaration, Argument):
        return click.Argument(
            [parameter.name],
            required=parameter.default is parameter.empty,
            type=value_type,
            nargs=-1 if is_list else 1,
            metavar=declaration.metavar,
        )
    if declaration.min_value is not None:
        value_type = click.IntRange(declaration.min_value, declaration.max_value)
    name = parameter.name.replace("_", "-")
    flags = declaration.flags or [f"--{name}/--no-{name}" if value_type is bool else f"--{name}"]
    return click.Option(
        [parameter.name, *flags],
        type=value_type,
        is_flag=value_type is bool,
        multiple=is_list,
        default=parameter.default,
        **{"show_default": True, **declaration.attributes},
    )


class Command(click.Command):
    """A command whose parameters are all `Annotated` with an `Argument` or an `Option`.

    Their types are `str`, `int`, `float`, `bool`, `Path`, a `Literal` or a list, optionally with
    `| None`. A list that was not given is empty. A dataclass stands for the options in its fields.
    """

    def __init__(self, name: str, callback: Callable[..., None], **_: object) -> None:
        parameters: list[inspect.Parameter] = []
        option_classes: dict[str, type[Any]] = {}
        for parameter in inspect.signature(callback).parameters.values():
            if isinstance(parameter.annotation, type):
                option_classes[parameter.name] = parameter.annotation
                parameters += inspect.signature(parameter.annotation).parameters.values()
            else:
                parameters.append(parameter)

        def run_callback(**values: object) -> None:
            values = {k: list(v) if isinstance(v, tuple) else v for k, v in values.items()}
            for key, option_class in option_classes.items():
                values[key] = option_class(
                    **{f.name: values.pop(f.name) for f in fields(option_class)}
                )
            callback(**values)

        click_parameters = list(map(_create_click_parameter, parameters))
        super().__init__(
            name, callback=run_callback, params=click_parameters, help=callback.__doc__
        )

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Parse `args`, and raise UsageError if an option that takes one text or path is repeated.

        Click would keep only the last value. That remains the rule for flags, numbers and choices,
        so that a shell alias can be overridden.
        """
        *_, given_parameters = self.make_parser(ctx).parse_args(list(args))
        for option in given_parameters:
            use_count = given_parameters.count(option)
            takes_text = option.type is click.STRING or isinstance(option.type, click.Path)
            if use_count > 1 and takes_text and not option.multiple:
                raise UsageError(
                    f"{'/'.join(option.opts)} takes one value, but was given {use_count} times: "
                    "run the command once for each"
                )
        return super().parse_args(ctx, args)


class CommandGroup(click.Group):
    """A group of `Command`s, listed in the order of their definition."""

    command_class = Command

    def list_commands(self, ctx: click.Context) -> list[str]:
        """Return the names of the commands."""
        return list(self.commands)
