import pytest


@pytest.mark.filterwarnings("default")
def test_a_warning_is_one_plain_line(cli, tmp_path):
    table = tmp_path / "plate.csv"
    table.write_text("arm,value\nbob,1\nBOB,2\nann,3\nann,0\n")
    options = [f"data={table}", "arm=arm", "value=value", "k=1"]
    settings = [word for option in options for word in ("--set", option)]
    status, output = cli("run", "BatchExperiment-v0", *settings, "--agent", "cts", "--rounds", 5)
    assert status == 0
    assert [line for line in output.splitlines() if "BOB" in line and line.startswith("Warning: ")]
    assert ".py" not in output
