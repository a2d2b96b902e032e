"""Delta tables of content-keyed results, thin versions, and the lease that guards them."""
