"""Where verdicts and labels meet: `report.json`, and the `report.html` made from it.

May import `sampling`, both sides of the wall, and below.
"""
