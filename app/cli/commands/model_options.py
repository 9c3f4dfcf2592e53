"""The click callback of options that name a model."""

import click
from click.core import ParameterSource

from eventnest.core.engines.lookup import resolve_model_argument


def resolve_model_option(
    context: click.Context, parameter: click.Parameter, value: str | tuple[str, ...] | None
) -> str | tuple[str, ...] | None:
    """Convert each model argument to a reference. A default value always means the bundled model."""
    if value is None or context.get_parameter_source(parameter.name or "") is ParameterSource.DEFAULT:
        return value
    if isinstance(value, str):
        return resolve_model_argument(value)
    return tuple(map(resolve_model_argument, value))
