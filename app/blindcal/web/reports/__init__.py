"""Reports and exports. Each records who saw it."""
