"""How an item's images reach a judge, and how a judge that does not get them is found out."""
