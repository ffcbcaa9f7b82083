import subprocess

import pytest


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("tlrun pred", ["predict "]),
        ("tlrun -m backb", ["backbone=", "backbone.name="]),
        ("tlrun -m strategy=probe,tf", ["probe,tfe", "probe,tft"]),
        ("tlrun paper=t2d/table", ["t2d/table1", "t2d/table2"]),
        ("tlrun precision=b", ["bf16"]),
        ("tlrun dataset.path=", []),
        ("tlrun predict ", []),
    ],
)
def test_the_shell_is_offered(tlrun, monkeypatch, line, offered):
    monkeypatch.setenv("COMP_LINE", line)

    assert tlrun("completion", "--line", "tlrun", "-x", "").stdout.splitlines()[:2] == offered


def test_bash_takes_the_script(tlrun):
    script = f"{tlrun('completion').stdout}complete -p tlrun"

    assert "tlrun completion --line" in subprocess.check_output(["bash", "-c", script], text=True)
