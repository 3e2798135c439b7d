"""Where verdicts and labels meet: `report.json`, and the `report.html` made from it."""
