from types import SimpleNamespace

import pytest

from tree2str.runtime import extras
from tree2str.runtime.errors import Tree2StrError


@pytest.mark.parametrize(
    "machine, extra, message",
    [
        ("x86_64", "neural", "no wheels for Intel Macs"),
        ("x86_64", "crf", "pip install"),
        ("arm64", "neural", "pip install"),
    ],
)
def test_a_mac_is_told_to_install_only_what_it_can(monkeypatch, machine, extra, message):
    monkeypatch.setattr(extras, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(extras.platform, "machine", lambda: machine)
    with pytest.raises(Tree2StrError, match=message):
        extras.require_extra("no_such_library", extra)
