import sys

import pytest

from tests.support.commands import run

NOT_NEEDED = {
    *("PIL", "alembic", "dbos", "flask", "httpx", "markdown_it", "narwhals", "openpyxl", "psutil"),
    *(
        "pygments",
        "scipy.optimize",
        "scipy.stats",
        "cryptography",
        "sqlalchemy",
        "blindcal.schemes.reading.reader",
    ),
}
PROGRAM = """
import sys
from blindcal.cli import main
main(standalone_mode=False)
print(*sys.modules)
"""


@pytest.mark.slow
def test_an_audit_of_a_csv_loads_no_heavy_library_that_it_does_not_need(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))  # no other process's leftovers to ask about
    rows = [f"Order {n},{'ab'[n % 2]},{'ab'[n % 3 % 2]}" for n in range(30)]
    (tmp_path / "table.csv").write_text("\n".join(["text,human,judge", *rows]))
    options = "--text", "text", "--human", "human", "--judge", "judge", "--out", "out"
    result = run(sys.executable, "-c", PROGRAM, "audit", "table.csv", *options, cwd=tmp_path)
    assert result.returncode == 0, result.output
    assert "Order 7" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    loaded = set(result.stdout.splitlines()[-1].split())
    assert "numpy" in loaded
    assert loaded & NOT_NEEDED == set()
