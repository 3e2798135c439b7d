"""A judge beside its earlier self: another version, a later time or newer items."""
