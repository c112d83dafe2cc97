"""What the analyses return. Each result has the fields of its JSON as attributes, in SI units and radians."""
