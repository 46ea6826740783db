import re

import pytest

from flows.cli import _parser
from schemas.reference import DOCS, PAGES
from schemas.settings import parse_settings


@pytest.mark.parametrize("name", PAGES)
def test_the_reference_is_current(name):
    assert (DOCS / name).read_text() == PAGES[name](), "run: python -m schemas.reference"


@pytest.mark.parametrize("name", ["settings.md", "operations.md"])
def test_the_examples_of_settings_are_valid(name):
    [example] = re.findall(r"```toml\n(.*?)```", (DOCS / name).read_text(), re.DOTALL)
    assert parse_settings(example.encode(), name)


def test_every_command_is_documented():
    commands = re.findall(r"^    (\w+) ", _parser().format_help(), re.MULTILINE)
    assert re.findall(r"^\| `firmcast (\w+)", (DOCS / "commands.md").read_text(), re.MULTILINE) == commands
