"""Reading, writing, converting and splitting: paths, folders, atomic writes and plans."""
