import subprocess
import sys

import click
from command_reference import REFERENCE_PATH, build_command_reference

from eventnest.app.cli.main import main


def test_help_imports_no_slow_module():
    slow_modules = {"torch", "spacy", "streamlit", "sqlalchemy", "pydantic", "networkx"}
    code = f"import sys, eventnest.app.cli.main; print({slow_modules} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_command_reference_is_up_to_date():
    reference = REFERENCE_PATH.read_text(encoding="utf-8")
    assert reference == build_command_reference(), "run scripts/generate-command-reference"


def test_every_visible_option_has_a_help_text():
    undocumented_options = [
        f"{name} {parameter.opts[-1]}"
        for name, command in main.commands.items()
        for parameter in command.params
        if isinstance(parameter, click.Option) and not (parameter.help or parameter.hidden)
    ]
    assert undocumented_options == []
