import sys

import pytest

from tests.helpers.paths import ROOT
from tests.system.languages.scenario import Scenario


class TestScenario(Scenario):
    @pytest.fixture
    def program(self):
        return [sys.executable, ROOT / "examples/play.py"]
