import json
import logging
from unittest.mock import Mock

import pytest

from lexcli.pairs.blending import compute_blend_partner_checksum, open_blend_partner
from lexcli.storage.model_directory import MANIFEST_FILE, ModelDirectory, open_model


def test_accurate_model_records_the_shipped_default_model():
    manifest = open_model("pairs", "accurate").manifest
    assert manifest.blend_partner == compute_blend_partner_checksum()


@pytest.mark.parametrize(
    "checksum, expected_warning_count",
    [(compute_blend_partner_checksum(), 0), (None, 0), ("0" * 64, 1)],
)
def test_only_a_different_blend_partner_warns(
    tmp_path, monkeypatch, checksum, expected_warning_count
):
    manifest = json.loads((open_model("pairs", "accurate").path / MANIFEST_FILE).read_bytes())
    (tmp_path / MANIFEST_FILE).write_text(json.dumps(manifest | {"blend_partner": checksum}))
    warning = Mock()
    monkeypatch.setattr(logging.getLogger("lexcli"), "warning", warning)
    assert open_blend_partner(ModelDirectory(tmp_path)).path.name == "default"
    assert warning.call_count == expected_warning_count
