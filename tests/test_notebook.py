"""The example notebook in a real kernel, and a report inside a notebook's page."""

import nbformat
import pytest
from nbclient import NotebookClient
from playwright.sync_api import expect

import blindcal
from tests.support.event_loop import running_loop
from tests.support.studies import ROOT

pytestmark = pytest.mark.slow

NOTEBOOK = ROOT / "examples" / "notebook.ipynb"
MARKUP = '"></iframe><img src=x onerror="document.title=1"><b>&amp; $x$'
STYLES = "h1, a, table, .report { color: red !important; font: 40px serif !important }"
COMPUTED = """element => {
    const style = getComputedStyle(element);
    return [...style].filter(name => !/height|size|origin/.test(name))
        .map(name => style.getPropertyValue(name));
}"""


@pytest.fixture(scope="module")
def report():
    rows = [{"text": MARKUP, "human": n % 2, "good": n % 2, "<s>": n % 3 % 2} for n in range(60)]
    return blindcal.audit(rows, human="human", judge=["good", "<s>"])


def test_the_example_is_stored_without_outputs():
    cells = nbformat.read(NOTEBOOK, 4).cells
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)


def test_the_example_runs_in_a_kernel_and_a_repeated_cell_resumes(environment, tmp_path):
    notebook = nbformat.read(NOTEBOOK, 4)
    notebook.cells.append(nbformat.v4.new_code_cell(notebook.cells[-1].source))
    with running_loop(None):
        NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert {output.output_type for output in outputs} == {"execute_result"}
    audit, run, again = (each.data for each in outputs if "<iframe" in each.data["text/html"])
    verdicts = [line.split()[1:3] for line in audit["text/plain"].splitlines()[2:]]
    assert verdicts == [["careful", "pass"], ["hasty", "fail"]]
    assert "check_the_sum" in run["text/html"] and "150 of 150" in run["text/plain"]
    assert again == run


def test_the_plain_text_has_a_line_for_each_judge(report):
    title, header, good, poor = repr(report).splitlines()[:4]
    assert title.endswith(": fail")
    assert good.split()[1:4] == ["good", "pass", "100%"]
    assert poor.index("fail") == header.index("Verdict")


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_reports_and_the_notebook_leave_each_other_alone(report, new_page, tmp_path, theme):
    def show(outputs):
        (tmp_path / "notebook.html").write_text(
            f"<!doctype html><meta charset=utf-8><title>Mine</title><style>{STYLES}</style>"
            f'<h1>Mine</h1><p class="hint">Mine</p>{outputs}',
            encoding="utf-8",
        )
        page.goto((tmp_path / "notebook.html").as_uri())
        return [page.locator(name).evaluate(COMPUTED) for name in ("body", "h1", "p")]

    page = new_page(color_scheme=theme, viewport={"width": 1000, "height": 1700})
    assert show("") == show(report._repr_html_() * 2)
    first, second = (page.frame_locator("iframe").nth(n) for n in range(2))
    text, paper = {
        "light": ("rgb(23, 32, 30)", "rgb(246, 247, 246)"),
        "dark": ("rgb(230, 235, 233)", "rgb(17, 22, 21)"),
    }[theme]
    expect(first.locator("h1")).to_have_css("color", text)
    expect(first.locator("body")).to_have_css("background-color", paper)

    second.get_by_role("radio", name="<s>").check()
    second.get_by_role("navigation").get_by_role("link", name="Disagreements").click()
    expect(second.get_by_text(MARKUP).locator("visible=true").first).to_be_visible()
    expect(second.get_by_role("searchbox")).to_be_visible()
    expect(first.locator("#q1-summary")).to_be_visible()
    expect(first.get_by_role("radio", name="good")).to_be_checked()
    assert second.locator("img, s").count() == page.locator("img, b, s").count() == 0
    assert (page.title(), "#" in page.url) == ("Mine", False)
