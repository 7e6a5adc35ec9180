"""The command tree, and the conversion of exceptions to a message and an exit status."""

import gc
import logging
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

import click

from lexcli import progress
from lexcli.cli import terminal
from lexcli.cli.commands import Command
from lexcli.cli.streams import configure_standard_streams, discard_unwritable_output
from lexcli.errors import LexcliError, MissingExtraError, UsageError
from lexcli.io.output import open_output
from lexcli.io.writers import escape_control_characters
from lexcli.version import __version__

# The module and attribute of each command's function or group. Only the one that runs is imported.
_COMMANDS = {
    "classify": ("classify", "classify_pairs"),
    "wsd": ("wsd", "tag_senses"),
    "senses": ("senses", "list_senses"),
    "concordance": ("concordance", "list_occurrences"),
    "count": ("count", "count_senses"),
    "antonyms": ("thesaurus", "list_antonyms"),
    "synonyms": ("thesaurus", "list_synonyms"),
    "compare": ("compare", "compare_predictions"),
    "lexsplit": ("lexsplit", "split_pairs"),
    "models": ("models", "list_models"),
    "eval": ("evaluate", "app"),
    "train": ("train", "app"),
    "grid": ("experiments", "grid"),
    "ablate": ("experiments", "ablate"),
    "data": ("data", "app"),
}
_INTERRUPT_STATUS = 130  # 128 + SIGINT
_BROKEN_PIPE_STATUS = 141  # 128 + SIGPIPE
_EXTRA_BY_MODULE = {
    **dict.fromkeys(
        "torch transformers onnx onnxscript safetensors matplotlib huggingface_hub".split(), "train"
    ),
    "pyarrow": "parquet",
}


class _RootGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            raise click.NoSuchCommand(cmd_name, possibilities=_COMMANDS, ctx=ctx)
        module_name, attribute = _COMMANDS[cmd_name]
        command = getattr(import_module(f"lexcli.cli.{module_name}"), attribute)
        return command if isinstance(command, click.Group) else Command(cmd_name, command)


def _print_version(context: click.Context, _: click.Parameter, is_requested: object) -> None:
    if is_requested:
        with open_output(None) as file:
            print(f"lexcli {__version__}", file=file)
        context.exit()


@click.group(
    cls=_RootGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_print_version,
    help="Print the version.",
)
def app() -> None:
    """Classify antonyms and synonyms, and disambiguate WordNet senses in context.

    \b
    Examples:
      lexcli classify happy sad
      lexcli wsd "review the report" --word review
    """


def _print_usage_error(error: click.UsageError) -> None:
    if not isinstance(error, click.exceptions.NoArgsIsHelpError):
        error = click.UsageError(escape_control_characters(error.format_message()), error.ctx)
    with suppress(OSError):  # an unwritable standard error must not change the exit status
        error.show()


def run_command(arguments: Sequence[str]) -> int:
    """Run a command and return its exit status."""
    terminal.configure_logging()
    progress.set_progress_display(terminal.ProgressRenderer())
    reported_error: Exception
    try:
        with app.make_context("lexcli", list(arguments)) as context:
            app.invoke(context)
        return 0
    except SystemExit as system_exit:
        return int(system_exit.code or 0)
    except click.exceptions.Exit as click_exit:
        return click_exit.exit_code
    except click.UsageError as error:
        _print_usage_error(error)
        return error.exit_code
    except KeyboardInterrupt:
        return _INTERRUPT_STATUS
    except BrokenPipeError:
        return _BROKEN_PIPE_STATUS
    except ModuleNotFoundError as error:
        if error.name not in _EXTRA_BY_MODULE:
            raise
        reported_error = MissingExtraError(error.name, _EXTRA_BY_MODULE[error.name])
    except OSError as error:
        location = f"{error.filename}: " if error.filename else ""
        reported_error = LexcliError(f"{location}{error.strerror or error}")
    except LexcliError as error:
        reported_error = error
    logging.getLogger("lexcli").error("%s", reported_error)
    return 2 if isinstance(reported_error, UsageError) else 1


def main() -> None:
    """Configure the process, run the command in `sys.argv`, and exit."""
    # Matrix products are small and run on lexcli's threads, so a BLAS pool would busy-wait.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.setswitchinterval(0.001)  # a thread that returns from onnxruntime gets the GIL sooner
    configure_standard_streams()
    status = run_command(sys.argv[1:])
    discard_unwritable_output()
    # `| head` ends the process as it ends `cat`. SIGPIPE is ignored until here, so that temporary
    # files are removed and a lost scheduler's socket gives an error message.
    if status == _BROKEN_PIPE_STATUS and hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        signal.raise_signal(signal.SIGPIPE)
    if "torch" not in sys.modules:  # its extension modules report frozen objects as leaks
        gc.freeze()  # skips the final collection, which would only delay the exit
    sys.exit(status)
