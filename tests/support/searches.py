"""A study whose scripted judge lacks one rule, and a scripted writer who can supply it.

People fail every ticket that mentions a refund. The judge does so only if its prompt has RULE.
"""

import json
import re

RULE = "A ticket that promises a refund must fail."
PROMPT = "Decide whether the support ticket was handled well.\n\n{item}"
SCHEME = {
    "annotation_type": "radio",
    "name": "handled",
    "labels": ["pass", "fail"],
    "failing_label": "fail",
}


def ticket(number):
    ending = {0: "was rude", 1: "promised a refund", 2: "promised a refund"}.get(
        number % 8, "helped"
    )
    return {"id": f"t{number}", "text": f"Ticket #{number}#: the agent {ending}."}


def human_label(text):
    return "pass" if "helped" in text else "fail"


def tickets_in(request):
    return {f"t{number}" for number in re.findall(r"#(\d+)#", request.prompt)}


def judge_reply(request):
    is_caught = "was rude" in request.prompt or (
        RULE in request.prompt and "agent promised a refund" in request.prompt
    )
    return json.dumps({"reason": "I read it closely.", "label": "fail" if is_caught else "pass"})


def current_prompt(request):
    return re.search(r"<current_prompt>\n(.*?)\n</current_prompt>", request.prompt, re.S)[1]


def adding(rule):
    return lambda request: f"<new_prompt>\n{rule}\n{current_prompt(request)}\n</new_prompt>"


def script(llm, judge=judge_reply, writer=None):
    writer = writer or adding(RULE)
    llm.answer = lambda request: (writer if request.model == "writer" else judge)(request)


def sent_to(llm, model):
    return [request for request in llm.requests if request.model == model]


def write_search_study(write_config, llm, items=160, judge=None, **keys):
    """Every item is labelled, and 40% are held out."""
    items = [ticket(number) for number in range(items)] if isinstance(items, int) else items
    labels = [
        {"item_id": each["id"], "rater": "ann", "label": human_label(each["text"])}
        for each in items
    ]
    script(llm)
    usual = {
        "labels": labels,
        "annotation_schemes": [SCHEME],
        "models": [llm.judge(**{"name": "judge", "prompt": PROMPT} | (judge or {}))],
        "optimizer": llm.judge(model="writer"),
        "k_samples": 1,
        "sampling": {"strategy": "all", "test_share": 0.4},
    }
    return write_config(items, **usual | keys)
