"""Settings, and the fingerprints that they give each stage."""
