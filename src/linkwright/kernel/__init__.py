"""The compiled core. It reads a model as flat arrays, allocates nothing, and knows no names, units or joints."""
