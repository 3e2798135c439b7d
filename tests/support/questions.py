"""Questions of each type, for tests of how replies are read."""

from blindcal.schemes import parse_scheme


def scheme(annotation_type, *labels, name="sentiment", **more):
    return parse_scheme(
        {"annotation_type": annotation_type, "name": name, "labels": labels, **more}
    )


SENTIMENT = scheme("radio", "positive", "negative", "neutral")
PASS_FAIL = scheme("radio", "pass", "fail", name="quality")
YES_NO = scheme("radio", "yes", "no", name="grounded")
GRADES = scheme("radio", "C", "I")
TONE = scheme("radio", "polite", "rude", name="tone")
CHINESE = scheme("radio", "合格", "不合格")
FIVE_POINTS = scheme("likert", size=5, name="helpfulness")
PAIR = scheme("pairwise")
TOPICS = scheme("multiselect", "food", "service", "price", name="topics")
SPANS = scheme("span", "error", name="errors")
