"""The wizard's pages. Each is one module here and one template."""
