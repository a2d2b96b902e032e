"""Earlier versions: reading them, comparing them, and explaining one document."""
