"""Takes a published version to where applications read it."""
