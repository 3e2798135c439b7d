"""How far judges agree with the human labels, and raters with one another."""
