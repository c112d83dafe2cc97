"""A mechanism's description: read, checked and frozen, with its values kept as expressions in the parameters."""
