"""Group links and practice, through the pages."""

import json
import re

from tests.support.web import PASSWORD


def group_link(admin, study_id=1, max_uses=10):
    form = {"max_uses": max_uses, "days": 7}
    page = admin.post(f"/studies/{study_id}/group-links", data=form, follow_redirects=True)
    return re.search(r"/join/group/[\w-]+", page.text)[0]


def join(client, link, name):
    return client.post(link, data={"name": name, "password": PASSWORD})


def practise(client, value="positive", study_id=1):
    """Gives this answer to every item that is left. Yields each page before and after it."""
    while "/practice/" in (address := client.get(f"/annotate/{study_id}/practice").location or ""):
        before = client.get(address).text
        values = dict.fromkeys(re.findall(r'data-scheme="(\d+)"', before), value)
        rater = re.search(r'data-rater="([^"]+)"', before)[1]
        response = client.post(address, json={"rater": rater, "values": values})
        assert response.status_code == 200, json.dumps(response.json)
        yield before, client.get(address).text
