"""A mechanism's equations in basic coordinates, and the flat arrays that the kernel reads them from."""
