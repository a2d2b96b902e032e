"""The diff between a listing and the manifest. Pure functions over Arrow tables."""
