"""test_packages.py runs each file of this folder under `rewarp patch`."""

import pytest
import torch


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)
