"""Chinese pages with Chinese data, on a phone."""

from blindcal.runs.results.reports import make_report
from tests.support.runs import label_rows, verdict_rows

LABELS = ["合格", "不合格", "无法判断"]
SCHEME = {"annotation_type": "radio", "name": "质量", "description": "合格吗？", "labels": LABELS}
PAGES = ["/", "/studies/1", "/annotate/1", "/studies/1/team", "/studies/1/improve", "/reports/1"]
FAULTS = """() => {
  const faults = document.documentElement.scrollWidth > innerWidth ? ["too wide"] : [];
  const texts = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  for (let node; (node = texts.nextNode()); ) {
    const text = node.data.trim(), range = new Range();
    if (!/\\p{sc=Han}/u.test(text) || !node.parentElement.checkVisibility()) continue;
    if (node.parentElement.closest(".visually-hidden, .stacked thead")) continue;
    range.selectNodeContents(node);
    const lines = new Set([...range.getClientRects()].map(({ top }) => top)).size;
    const isCell = node.parentElement.closest("th, .button, .option");
    if (isCell && lines > 1 && text.length < 2 * lines) faults.push(`squeezed: ${text}`);
    const { fontSize } = getComputedStyle(node.parentElement);
    if (parseFloat(fontSize) < 12) faults.push(`small: ${text}`);
  }
  return faults;
}"""


def test_no_page_is_too_wide_and_no_text_is_squeezed_or_small(
    make_run, services, live_server, sign_in_page, new_page
):
    run = make_run(
        annotation_task_name="客服回复质量的第一次评审模型校准研究",
        annotation_schemes=[SCHEME],
        items=[{"id": f"i{n}", "text": f"第{n}单" + "已经发货" * 40} for n in range(30)],
        verdicts=verdict_rows(30, "本地小模型", lambda n: LABELS[n % 3]),
        labels=label_rows(24, "标注员甲", lambda n: LABELS[n % 3 if n % 5 else 0]),
        sampling={"sample_size": 30},
    )
    make_report(services, run.id, "tester", close=False)
    phone = new_page(locale="zh-CN", viewport={"width": 375, "height": 700})
    page, faults = sign_in_page("admin", page=phone), {}
    for address in PAGES:
        assert page.goto(live_server.url + address).ok
        faults[address] = page.evaluate(FAULTS)
    page.locator("main form .primary").first.click()  # agrees to see the report
    page.wait_for_selector(".report:lang(zh)")
    for link in page.locator(".side .links a[href^='#']").all():
        link.click()
        faults[link.inner_text()] = page.evaluate(FAULTS)
    assert len(faults) > len(PAGES) + 2
    assert not {at: each for at, each in faults.items() if each}
