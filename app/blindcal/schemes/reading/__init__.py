"""Finds the one answer that a reply gives. A wrong vote is far worse than an unreadable one.

The steps, in order:

1. `thinking` removes what the model thought before it answered.
2. `layout` lays the rest out as plain lines, and finds its quotations.
3. `fields` and `statements` find each place that states an answer, in JSON and in prose.
   `vocabulary` says which answer a phrase names.
4. `voice` tells the judge's own statements from those that it quotes, doubts or only mentions.
5. `reader` takes the weightiest statement, unless a later one differs.
6. `scales` refuses a rating that was given on another scale.

Each step takes time in proportion to the reply: patterns are bounded or cannot backtrack, and a
statement is judged from a short stretch of text around it.
"""
