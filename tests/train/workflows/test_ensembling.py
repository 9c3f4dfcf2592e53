"""The ensembling workflow, through the `combine` command."""

from dataclasses import replace

from click.testing import CliRunner
from sample_documents import build_sample_document, format_event_trees

import eventnest
from eventnest.app.cli.main import main


def test_models_are_combined_from_the_command_line(tmp_path):
    documents = [
        replace(build_sample_document(f"{index}"), text=f"{build_sample_document().text} Paper {index}.")
        for index in range(150)
    ]
    eventnest.write(documents, tmp_path / "gold")
    options = ["combine", str(tmp_path / "gold"), "-o", str(tmp_path / "combined"), "--model", "graph"]
    assert "two different models" in CliRunner().invoke(main, options).stderr
    small_split = ["--model", "generative", "--tuning-share", "0.06"]
    assert "needs 200 events" in CliRunner().invoke(main, [*options, *small_split]).stderr
    options += ["--tuning-share", "0.5"]
    assert "cannot be a member" in CliRunner().invoke(main, [*options, "--model", "ensemble"]).stderr
    assert "cannot be a member" in CliRunner().invoke(main, [*options, "--model", "proteins"]).stderr
    assert CliRunner().invoke(main, [*options, "--model", "generative"]).exit_code == 0
    assert (
        format_event_trees(eventnest.load(tmp_path / "combined")(build_sample_document()))[-1]
        == format_event_trees(build_sample_document())[-1]
    )
