"""Made-up items that look like what models write. `n` makes each one different."""

import base64
import io
import json
import random

from PIL import Image, ImageDraw

SENTENCE = (
    "the export stops after one thousand rows unless a client follows each page link and keeps "
    "its token fresh while older reports remain in storage for thirty days before removal"
)


def prose(words, n=0):
    chosen = random.Random(n).choices(SENTENCE.split(), k=words)
    starts = range(0, words, 12)
    return " ".join(" ".join(chosen[at : at + 12]).capitalize() + "." for at in starts)


def answer(n):
    return f"""## Exporting all rows of table {n}

Exports come in **pages of 1,000 rows**. {prose(30, n)}

1. Request the first page.
2. Follow `next` until it is empty. See [the guide](https://docs.example/export).

```python
while url:  # one page at a time
    page = get(url, timeout={n}).json()
    rows += page["rows"]
    url = page["next"]
```

| Plan | Rows a page | Pages a minute | Kept for |
|---|--:|--:|---|
| Free | 1,000 | 10 | thirty days |
| Team | 5,000 | 60 | one year |
"""


def chat(n, turns=50):
    """A system prompt, then questions, tool calls, long results and answers in Markdown."""
    messages = [{"role": "system", "content": prose(310)}]
    for at in range(turns // 4):
        seed, call_id = 100 * n + at, f"call_{at}"
        arguments = json.dumps({"query": prose(4, seed), "limit": 5})
        call = {"id": call_id, "function": {"name": "search_docs", "arguments": arguments}}
        messages += [
            {"role": "user", "content": prose(25, seed)},
            {"role": "assistant", "reasoning": prose(80, seed), "tool_calls": [call]},
            {"role": "tool", "tool_call_id": call_id, "content": prose(250, seed)},
            {"role": "assistant", "content": answer(seed)},
        ]
    greetings = [{"role": "user", "content": "Hello."}] * (turns - len(messages))
    return messages[:1] + greetings + messages[1:]


def passages(n, count=10, words=500):
    return [
        {
            "title": f"Exports, part {at}",
            "url": f"https://docs.example/export/{at}",
            "text": prose(words, 100 * n + at),
        }
        for at in range(1, count + 1)
    ]


def cited_answer(n):
    return f"Case {n}: {prose(40, n)} [2] {prose(50, n + 1)} [1, 7] {prose(20, n + 2)} [10]"


def picture(n, size=(1600, 1000)):
    """As a data address."""
    chance, image = random.Random(n), Image.new("RGB", size, "white")
    pen = ImageDraw.Draw(image)
    for _ in range(8):
        centre = [chance.randrange(side) for side in size]
        pen.circle(centre, min(size) // 6, tuple(chance.choices(range(256), k=3)))
    pen.text((10, 10), f"Picture {n}", "black", font_size=min(size) // 12)
    image.save(file := io.BytesIO(), "PNG")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
