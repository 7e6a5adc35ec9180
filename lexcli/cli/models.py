"""The `models` command."""

from lexcli.cli import options
from lexcli.cli.results import check_output, write_records


def list_models(
    *,
    output: options.Output = None,
    output_format: options.Format = None,
    header: options.Header = None,
    fields: options.Fields = None,
) -> None:
    """List the installed models with their dev and test scores.

    \b
    Example:
      lexcli models
    """
    from lexcli.storage.model_directory import FAMILIES, ModelDirectory, list_installed_models

    check_output(output, output_format)
    records = []
    for family in FAMILIES:
        for path in list_installed_models(family):
            manifest = ModelDirectory(path).manifest
            records += [
                {
                    "family": family,
                    "name": path.name,
                    "arch": manifest.arch,
                    "megabytes": round(sum(file.stat().st_size for file in path.iterdir()) / 1e6),
                    **{field: score[field] for field in ("data", "role", "n", "f1")},
                }
                for score in manifest.scores
                if score["subset"] == "all"
            ]
    write_records(records, output, output_format, header=header, fields=fields)
