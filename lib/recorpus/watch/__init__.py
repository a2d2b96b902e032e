"""Running whenever a source changes."""
