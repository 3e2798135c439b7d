"""What the columns of the final labels mean. Those that belong together share an entry."""

from blindcal.messages import message

FINAL_LABEL_COLUMNS = {
    ("item_id", "text"): message("column_item", "The item’s id and its text."),
    ("scheme",): message(
        "column_scheme", "The question’s name. There is one row for each item and question."
    ),
    ("label",): message("column_label", "The final label. It is empty if the item has none."),
    ("source",): message(
        "column_source",
        "Where the label comes from: “people”, “adjudication”, “rule”, “judge:” with the judge’s "
        "name, or “none”.",
    ),
    ("confidence",): message(
        "column_confidence",
        "For a judge’s verdict: how strongly its votes agree, or its probability, from 0 to 1.",
    ),
    ("score",): message(
        "column_score",
        "For a judge that gives scores: its mean score. Its verdict is this score cut at the "
        "threshold in the report.",
    ),
    ("certified",): message(
        "column_certified",
        "For a judge’s verdict: true if you can auto-accept it, because its confidence reaches a "
        "threshold whose error rate the report verified. It does not mean that the judge passes; "
        "“standing” says that. It is empty if no threshold is verified, if the report is stale, "
        "or if the threshold would accept every verdict of a judge that fails.",
    ),
    ("standing",): message(
        "column_standing",
        "For a judge’s verdict: the judge’s result on this question, which is “pass”, “fail”, "
        "“inconclusive” or “stale”.",
    ),
    ("warning",): message(
        "column_warning",
        "For a judge’s verdict: any reason to doubt the judge’s result, such as that it was tuned "
        "on these labels.",
    ),
    ("doubt",): message(
        "column_doubt",
        "For a human label that was sent to adjudication after a verdict was seen: “waiting”, "
        "“kept” or “changed”. “_unblinded” is added if the adjudicator had seen the verdict. The "
        "column is there only if a label was sent.",
    ),
    ("canary",): message(
        "column_canary",
        "A random string that marks this study’s files, and is the same in every row. If you find "
        "it in a prompt or in training data, the study’s data has leaked there.",
    ),
    ("images",): message(
        "column_images", "For an item with images: their paths, as your file of items gives them."
    ),
    ("response_a", "response_b"): message("column_responses", "For a pair: the two answers."),
    ("verdict_ab", "verdict_ba"): message(
        "column_orders",
        "For a pair: the judge’s verdict with answer A shown first, and with answer B shown first.",
    ),
    ("outcome",): message(
        "column_outcome",
        "For a pair: what the two orders gave together. “inconsistent” means that the verdict "
        "changed with the order, which is not a real “tie”.",
    ),
}
