"""Where records and cells lie in a block of CSV or JSON."""
