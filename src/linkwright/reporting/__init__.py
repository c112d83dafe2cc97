"""The report: one HTML page about a model, as a file or served live."""
