"""Types and values: the one mapping to what a format can hold, the one resolver, and filters."""
