"""Each module's `contest(arena, result)` measures one kind of work."""

CONTESTS = ("idle", "bucket", "build", "churn", "embed", "gpu", "million", "search")
