"""A function for each analysis, and the numerical steps that they share."""
