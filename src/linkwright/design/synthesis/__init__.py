"""Four-bars for a wanted path, function or motion. Points in the plane are complex numbers here."""
