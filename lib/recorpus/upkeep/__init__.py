"""Commands that change what a store publishes or keeps, without reading its sources."""
