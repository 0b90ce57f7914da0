"""What `rewarp info` proves of the kernels in tests/intents and tests/corpus."""

import pytest
from styles import STYLES, style_case


@pytest.fixture(scope="session")
def style_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("styles")


@pytest.mark.parametrize("name", STYLES)
def test_style_computes_its_answer(rewarp, style_folder, name):
    case = style_case(name, rewarp.command, style_folder)
    case.check(rewarp, case.sizes[0], "reference", "--no-edge-cases")
