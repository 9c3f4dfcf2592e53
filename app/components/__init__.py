"""Reusable parts of the pages. A custom component receives users' text only as `data`, never as markup."""

from functools import partial
from pathlib import Path

from eventnest.core import rendering

read_assets = partial(rendering.read_assets, directory=Path(__file__).parent)
read_bundle = partial(rendering.read_bundle, directory=Path(__file__).parent)
