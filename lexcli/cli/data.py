"""The `data` commands."""

from pathlib import Path
from typing import Annotated

from lexcli.cli import options
from lexcli.cli.commands import Argument, CommandGroup
from lexcli.cli.results import check_output, write_records
from lexcli.errors import DataError
from lexcli.io.output import refuse_existing_files

app = CommandGroup(
    help="""List, download and summarize public datasets.

    Datasets are looked up in the LEXCLI_DATA directory, and then in the cache directory.

    \b
    Example:
      lexcli data fetch semcor raganato
    """,
)
ArrayOutput = Annotated[Path, Argument(metavar="FILE.npz")]


@app.command("list")
def list_datasets(
    *,
    output: options.Output = None,
    output_format: options.Format = None,
    header: options.Header = None,
    fields: options.Fields = None,
) -> None:
    """List the datasets, and whether each is available locally.

    \b
    Example:
      lexcli data list
    """
    from lexcli.datasets.catalog import is_available, load_catalog

    check_output(output, output_format)
    records = [
        {"name": name, "here": is_available(name), **entry.to_record()}
        for name, entry in load_catalog().items()
    ]
    write_records(records, output, output_format, header=header, fields=fields)


@app.command("fetch")
def fetch_datasets(*, names: Annotated[list[str], Argument(metavar="NAME...")]) -> None:
    """Download datasets, verify them, and print their paths.

    \b
    Example:
      lexcli data fetch nguyen
    """
    from lexcli.datasets.catalog import fetch_dataset, get_dataset_entry

    for name in names:
        get_dataset_entry(name)  # reject an unknown name before any download
    for name in names:
        for path in fetch_dataset(name):
            print(path, flush=True)


@app.command("stats")
def summarize_datasets(
    *,
    names: Annotated[list[str] | None, Argument(metavar="[NAME|FILE]...")] = None,
    output: options.Output = None,
    output_format: options.Format = None,
    header: options.Header = None,
    fields: options.Fields = None,
) -> None:
    """Count the pairs or sense annotations of datasets.

    Without arguments, all locally available datasets are counted.

    \b
    Example:
      lexcli data stats nguyen raganato
    """
    from lexcli.datasets.catalog import is_available, load_catalog
    from lexcli.datasets.statistics import compute_statistics

    check_output(output, output_format, names or [])
    names = names or [
        name
        for name, entry in load_catalog().items()
        if entry.kind in ("pairs", "senses") and is_available(name)
    ]
    if not names:
        raise DataError("no dataset is available: run `lexcli data fetch NAME`, or set LEXCLI_DATA")
    records = [record for name in names for record in compute_statistics(name)]
    write_records(records, output, output_format, header=header, fields=fields)


@app.command("index")
def build_wordnet_index(*, output: ArrayOutput, force: options.Force = False) -> None:
    """Compile the WordNet database into the shipped index.

    The table of inflected forms is written to FILE-forms.npz.

    \b
    Example:
      lexcli data index lexcli/data/wordnet/wordnet.npz --force
    """
    from lexcli.datasets.builders.wordnet_index import build_index
    from lexcli.datasets.catalog import read_archive
    from lexcli.wordnet.forms import build_forms, get_forms_path

    refuse_existing_files([output, get_forms_path(output)], force=force)
    build_index(read_archive("wordnet"), output)
    build_forms(get_forms_path(output))


@app.command("identifiers")
def build_synset_identifiers(
    *,
    map_path: Annotated[Path, Argument(metavar="MAP")],
    output: ArrayOutput,
    force: options.Force = False,
) -> None:
    """Build the shipped table of synset offsets and interlingual indices.

    MAP is ili-map-pwn30.tab of the Collaborative Interlingual Index (globalwordnet/cili).

    \b
    Example:
      lexcli data identifiers ili-map-pwn30.tab lexcli/data/wordnet/identifiers.npz --force
    """
    from lexcli.datasets.builders.identifiers import build_identifiers

    refuse_existing_files([output], force=force)
    build_identifiers(map_path, output)


@app.command("modern")
def build_modern_prototypes(*, output: ArrayOutput, force: options.Force = False) -> None:
    """Precompute the default sense model's vectors of the modern senses.

    \b
    Example:
      lexcli data modern lexcli/data/modern/prototypes.npz --force
    """
    from lexcli.senses.inventory_scoring import list_shipped_definitions
    from lexcli.senses.model import SenseModel

    refuse_existing_files([output], force=force)
    scorer = SenseModel.load().scorer
    scorer.prototype_encoder.save_prototypes(list_shipped_definitions(scorer.table), output)


@app.command("phrases")
def build_phrase_counts(*, output: ArrayOutput, force: options.Force = False) -> None:
    """Build the shipped table of multiword expression counts.

    It records how often semcor:train annotates each expression as a unit.

    \b
    Example:
      lexcli data phrases models/shared/phrases.npz --force
    """
    from lexcli.datasets.builders.phrase_counts import count_phrases
    from lexcli.datasets.tagged import read_tagged_corpus
    from lexcli.senses.model import SenseModel
    from lexcli.senses.shared_files import update_shared_manifest

    refuse_existing_files([output], force=force)
    count_phrases(read_tagged_corpus("semcor:train"), SenseModel.load().window_tokenizer, output)
    update_shared_manifest(output)
