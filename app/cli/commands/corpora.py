"""eventnest corpora"""

from pathlib import Path

import click

from eventnest.app.cli.commands import options


@click.command("corpora")
@click.argument("names", metavar="[NAME]...", nargs=-1)
@options.output
def command(names: tuple[str, ...], output: Path) -> None:
    """Download public BioNLP corpora, and show their licenses.

    NAME is ge09, ge11, ge13, epi11, id11, cg13 or pc13. The default is the three GENIA corpora.
    """
    from eventnest.core.remote.corpora import CORPORA, DEFAULT_CORPORA, download_corpus

    if unknown_names := [name for name in names if name not in CORPORA]:
        raise click.BadParameter(f"there is no corpus {unknown_names[0]}; use {', '.join(CORPORA)}")
    for name in names or DEFAULT_CORPORA:
        license_paths = download_corpus(name, output)
        click.echo(f"{CORPORA[name].title}, by the BioNLP Shared Task organizers, is in {output / name}")
        click.echo(f"  License of the annotations: {CORPORA[name].license}")
        for path in license_paths[:1]:
            click.echo(f"  Full terms, including those of the texts: {path}")
