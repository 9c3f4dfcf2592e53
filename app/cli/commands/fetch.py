"""eventnest fetch"""

import sys
from pathlib import Path

import click

from eventnest.app.cli.commands import options
from eventnest.core.errors import NotFoundError
from eventnest.core.plural import format_count, format_skipped_note


@click.command("fetch")
@click.argument("pmids", metavar="PMID...", nargs=-1, required=True)
@options.output
def command(pmids: tuple[str, ...], output: Path) -> None:
    """Download titles and abstracts from PubMed, as PMID-N.txt.

    With -, the PMIDs are read from standard input. A text that is already in DIR is kept.
    NCBI asks for $NCBI_EMAIL, and allows more requests with $NCBI_API_KEY.
    """
    from eventnest.core.formats.file_names import build_file_stem
    from eventnest.core.formats.output_policy import open_output_directory
    from eventnest.core.formats.records.builder import format_pubmed_name
    from eventnest.core.remote.pubmed import fetch_abstracts, parse_pmids

    requested_pmids = parse_pmids(sys.stdin.read() if pmids == ("-",) else " ".join(pmids))
    with open_output_directory(output) as directory:
        # An existing text may have been annotated, so it is never replaced.
        new_pmids = [
            pmid for pmid in requested_pmids if not (output / f"{format_pubmed_name(pmid)}.txt").exists()
        ]
        documents, missing_pmids = fetch_abstracts(new_pmids)
        for document in documents:
            if not (output / (name := f"{build_file_stem(document.name)}.txt")).exists():
                directory.stage_files({name: document.text.encode()}, None)
        directory.commit()
    summary = f"Wrote {format_count(len(documents), 'document')} to {output}"
    summary += format_skipped_note(len(requested_pmids) - len(new_pmids))
    click.echo(summary)
    if missing_pmids:
        raise NotFoundError(f"PubMed has no record of {', '.join(missing_pmids)}")
