"""People's side of the wall: labels, the queue and its pages. Cannot read a verdict."""
