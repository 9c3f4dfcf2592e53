"""Running a command line in the test process."""

import shlex

from stored_data import run_command


def check_command(command_line, exit_code=0):
    """Run `eventnest <command_line>`, assert that it exits with `exit_code`, and return its result."""
    result = run_command(*shlex.split(command_line))
    assert result.exit_code == exit_code, result.output
    return result
