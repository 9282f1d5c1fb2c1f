"""What the build refuses."""

import os
import subprocess

from ..harness.workspace import ROOT


def test_a_library_that_would_unwind(tmp_path):
    settings = {"CARGO_PROFILE_RELEASE_PANIC": "unwind", "CARGO_PROFILE_RELEASE_OPT_LEVEL": "0"}
    command = ["make", "-C", ROOT, f"BUILD={tmp_path}", tmp_path / "libibcommon.so"]
    ran = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
    assert ran.returncode != 0
    assert 'the C libraries need panic = "abort"' in ran.stderr
