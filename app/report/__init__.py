"""Where judges' verdicts and people's labels meet: `report.json`, and `report.html` made from it."""
