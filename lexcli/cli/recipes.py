"""The options of the training commands, any of which may come from `--config`."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import click

from lexcli.cli import options
from lexcli.cli.commands import Option
from lexcli.errors import InputError, UsageError
from lexcli.io.line_reader import open_input
from lexcli.training.config import Recipe
from lexcli.training.selection import Selection

if TYPE_CHECKING:
    from lexcli.experiments.experiment import Experiment

type _Function = Callable[..., None]


@dataclass(frozen=True, kw_only=True)
class ExperimentOptions:
    """The values of a training command's options. Each field after `selection` is an option."""

    selection: Selection
    output: options.OutputDirectory = None
    force: options.Force = False
    runs: options.Runs = 1
    each: options.Each = None
    jobs: options.Jobs = None
    cluster: options.Cluster = None
    output_format: options.Format = None
    header: options.Header = None
    fields: options.Fields = None

    def create_experiment(self) -> Experiment:
        """Return the experiment that these options describe. This imports torch."""
        from lexcli.experiments.experiment import Experiment

        return Experiment(
            selection=self.selection,
            subsets=split_commas(self.each),
            run_count=self.runs,
            core_count=self.jobs,
            cluster=self.cluster,
            force=self.force,
        )


def split_commas(values: str | None) -> list[str]:
    """Return the distinct items of a comma-separated option."""
    return list(dict.fromkeys(filter(None, map(str.strip, (values or "").split(",")))))


def _join_values(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


def _read_config(path: Path) -> dict[str, Any]:
    import tomllib

    with open_input(path) as reader:
        try:
            table = tomllib.loads("".join(f"{line}\n" for _, line in reader))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"{path} is not valid TOML: {error}") from error
    return {key.replace("-", "_"): value for key, value in table.items()}


def _apply_config(recipe_class: type[Recipe], context: click.Context, path: Path) -> None:
    """Make a TOML file's values the defaults. A `[set]` table stands for `--set` options."""
    table = _read_config(path)
    context.meta["is_legacy_recipe"] = recipe_class.is_legacy_config(table)
    if context.meta["is_legacy_recipe"] and table.get("rate") == 0:
        del table["rate"]  # it selected the default
    parameters = {
        max(parameter.opts, key=len).removeprefix("--").replace("-", "_"): parameter
        for parameter in context.command.params
        if parameter.name != "config"
    }
    context.default_map = {}
    for key, value in table.items():
        if key not in parameters:
            raise UsageError(f"{path}: {key!r} is not a setting: use {', '.join(parameters)}")
        if isinstance(value, dict):
            value = [f"{name}={_join_values(values)}" for name, values in value.items()]
        items = value if isinstance(value, list) else [value]
        default = [*map(str, items)] if parameters[key].multiple else _join_values(value)
        context.default_map[str(parameters[key].name)] = default


def _find_inherited_names(recipe_class: type[Recipe], context: click.Context) -> set[str]:
    """Return the settings from `--config` that are ignored, not refused, if they do not apply.

    They are those that apply within the file, so that an option such as `--arch` may override it,
    and all settings of a legacy recipe.
    """
    settings = recipe_class.get_settings()
    sources = {name: context.get_parameter_source(name) for name in settings}
    names = {name for name, source in sources.items() if source and source.name == "DEFAULT_MAP"}
    if not names or context.meta["is_legacy_recipe"]:
        return names
    values = {name: setting.default for name, setting in settings.items()}
    values |= context.default_map or {}
    values |= {name: context.params[name] for name in names}
    inapplicable = [
        recipe_class.find_inapplicable(values | {"arch": arch})
        for arch in split_commas(values["arch"])
        if arch in recipe_class.ARCHITECTURES
    ]
    return {name for name in names if any(name not in messages for messages in inapplicable)}


def _create_parameter(name: str, annotation: object, default: object) -> inspect.Parameter:
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, kind, default=default, annotation=annotation)


def _create_setting_parameter(
    recipe_class: type[Recipe], name: str, annotation: object
) -> inspect.Parameter:
    setting = recipe_class.get_settings()[name]
    help_text = setting.help_text
    if architectures := recipe_class.list_architectures(name):
        help_text += f" [architectures: {', '.join(architectures)}]"
    option = Option(
        f"{setting.option}/--no-{setting.option[2:]}" if annotation is bool else setting.option,
        help=help_text,
        metavar=setting.metavar or "|".join(setting.choices) or None,
        show_default=setting.default not in (None, ()),
    )
    if isinstance(setting.default, tuple):
        return _create_parameter(name, Annotated[list[str], option], list(setting.default))
    return _create_parameter(name, Annotated[annotation, option], setting.default)


def add_experiment_options(
    recipe_class: type[Recipe], *, excluded: Collection[str] = (), default_run_count: int = 1
) -> Callable[[_Function], _Function]:
    """Return a decorator for a command whose first parameter is an `ExperimentOptions`.

    Args:
        recipe_class: Each of its settings becomes an option.
        excluded: The fields of `ExperimentOptions` that the command does not offer.
        default_run_count: The default of `--runs`.
    """
    settings = recipe_class.get_settings()
    shared_parameters = [
        _create_parameter(f.name, f.type, default_run_count if f.name == "runs" else f.default)
        for f in fields(ExperimentOptions)
        if f.name not in ("selection", *excluded)
    ]

    def load_config(context: click.Context, _: click.Parameter, path: Path | None) -> None:
        if path is not None:
            _apply_config(recipe_class, context, path)

    def decorate(command: _Function) -> _Function:
        @wraps(command)
        def run_command(config: Path | None, **kwargs: object) -> None:
            context = click.get_current_context()
            arguments: dict[str, Any] = kwargs
            values = {name: arguments.pop(name) for name in settings}
            selection = Selection(
                recipe_class=recipe_class,
                values={k: tuple(v) if isinstance(v, list) else v for k, v in values.items()},
                inherited_names=_find_inherited_names(recipe_class, context),
            )
            shared_values = {p.name: arguments.pop(p.name) for p in shared_parameters}
            command(ExperimentOptions(selection=selection, **shared_values), **arguments)

        config_option = Option(
            callback=load_config,
            is_eager=True,
            metavar="FILE.toml",
            help="Read option values from this TOML file.",
        )
        _, *command_parameters = inspect.signature(command).parameters.values()
        parameters = [
            *command_parameters,
            *shared_parameters,
            _create_parameter("config", Annotated[Path | None, config_option], None),
            *(
                _create_setting_parameter(recipe_class, f.name, f.type)
                for f in fields(recipe_class)
            ),
        ]
        run_command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        return run_command

    return decorate
